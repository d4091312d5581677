#pragma once

#include "policy/policy.hpp"
#include "program_flags.hpp"
#include "site_flags.hpp"

namespace hatmpi {

struct TuneFlags {
  Text site_file;
  bool accepts_slowdown = false;
  std::string dataset;
  std::string earlier;
  std::string baseline;
  bool skips_health = false;
  SiteFlags site;
  CampaignFlags campaign;
  BundleOptions bundle;
  std::optional<int> pairs;
  ProgramFlags program;
  int runs = policy::runs_of_a_program;
  bool json = false;
};

}  // namespace hatmpi
