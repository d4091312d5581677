#pragma once

#include "support/process.hpp"

namespace hatmpi {

// The environment as unloading any bundle would leave it. loaders/steps.sh keeps the record.
Environment without_bundle(Environment environment);

// How a job of ours loads a bundle, as a user's would.
struct BundleLoading {
  // Its env.sh, or empty for none.
  fs::path script;
  // Those that the script reads.
  Environment variables = {};
  // Getting these to other nodes is the bundle's job.
  Strings forwarded = {};

  // The command, run by a shell that has sourced the script.
  Command before(Command command) const;
};

}  // namespace hatmpi
