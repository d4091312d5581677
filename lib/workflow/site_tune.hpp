#pragma once

#include "launch/slurm.hpp"
#include "site/site_table.hpp"

namespace hatmpi {

struct SiteTuning {
  fs::path site_file;
  fs::path folder;
  // The flags for each `tune`, and those of them that shape a bundle.
  Strings flags;
  Strings shaping_flags;
  SlurmRequest slurm;
  // Also replace a bundle whose machine has become slower.
  bool accepts_slowdown = false;
  bool is_dry_run = false;
};

struct TunedSite {
  std::vector<BundleRow> rows;
  // The highest exit status of its jobs.
  int status = 0;
};

// Probes a node of each partition under each MPI, and tunes what is missing or stale in batch jobs
// that run side by side.
TunedSite tune_site(const SiteTuning& request, const Environment& environment);

}  // namespace hatmpi
