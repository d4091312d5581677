#pragma once

#include "workflow/request.hpp"

// Campaigns that launch nothing: planned, replayed or simulated.
namespace hatmpi {

// For a machine file, or for nodes like this one when the name is empty. Nothing is launched.
PlannedCampaign plan_campaign(const CampaignRequest& request, const Launcher& launcher,
                              const std::string& machine_path);

// The search, asking a recorded dataset.
class Replay {
 public:
  // Throws InputError when the recording has no collectives, or is the folder to write.
  Replay(const fs::path& recording, const CampaignRequest& request, const fs::path& out);

  const PlannedCampaign& planned() const { return planned_; }
  CampaignResult run(const Model& model, std::optional<double> budget);

 private:
  Dataset recorded_;
  ReplayMeasurer measurer_;
  PlannedCampaign planned_;
  fs::path out_;
};

// The search, asking SimGrid about a machine file. `calibration` names datasets to fit it to.
CampaignResult simulate(const std::string& machine_path, const Strings& calibration,
                        const CampaignRequest& request, std::optional<double> budget,
                        const Model& model, const fs::path& out);

}  // namespace hatmpi
