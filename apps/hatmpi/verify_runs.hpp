#pragma once

#include "program_flags.hpp"
#include "site_flags.hpp"
#include "verify/launches.hpp"

// `verify` on whole runs of a program, or of replays.
namespace hatmpi {

struct VerifyFlags {
  std::string bundle;
  ProgramFlags program;
  Strings traces;
  WantedLayout layout;
  SiteFlags site;
  VerifyOptions options;
  std::optional<Level> level;
  bool strict = false;
  bool json = false;
};

Exit verify_application(const VerifyFlags& flags, const Site& site, const Layout& layout);
Exit verify_replays(const VerifyFlags& flags);

}  // namespace hatmpi
