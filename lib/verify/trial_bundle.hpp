#pragma once

#include "bundle/bundle.hpp"
#include "support/folder_update.hpp"

namespace hatmpi {

// A tuning written where every node can read it, for as long as it is being verified.
struct TrialBundle {
  TrialBundle(const Tuning& tuning, const fs::path& beside, const std::string& purpose)
      : folder(beside, purpose), manifest{tuning, folder.path()} {
    write_bundle(manifest, manifest.home);
  }

  ScratchFolder folder;
  Manifest manifest;
};

}  // namespace hatmpi
