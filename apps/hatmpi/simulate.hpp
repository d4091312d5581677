#pragma once

#include "site_flags.hpp"

namespace hatmpi {

// bench --simulate.
struct SimulationFlags {
  bool enabled = false;
  Strings calibration;

  // After the flags that these exclude.
  void add_to(CLI::App& command);
  CampaignResult run(const std::string& machine_path, const CampaignFlags& flags,
                     std::optional<double> budget, const Model& model, const fs::path& out) const;
};

}  // namespace hatmpi
