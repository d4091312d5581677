#pragma once

#include "decide/forward_selection.hpp"
#include "workflow/campaign.hpp"

namespace hatmpi {

// The race's arms that the campaign asks for.
std::vector<RaceArm> arms_to_race(const Race& race, const Machine& machine,
                                  const Campaign& campaign);

// Races the table of launch-time settings, and runs the legal calls under each winner.
class SettingsStage {
 public:
  SettingsStage(const Site& site, const Campaign& campaign, Journal& journal,
                CampaignResult& result);

  // `threshold` is in force in its jobs, and `share` is the part of the remaining time that it may
  // take.
  void run(const std::vector<Stage>& stages, double share, const Environment& threshold = {});
  const LaunchSettings& winners() const { return selection_.winners(); }

 private:
  bool is_open(const Race& race, Stage stage) const;
  void hold(const Race& race, const Site& site, const Environment& threshold);
  bool breaks_a_call(const RaceArm& arm, const Site& site, const Environment& variables);

  const Site& site_;
  const Campaign& campaign_;
  Journal& journal_;
  CampaignResult& result_;
  ForwardSelection selection_;
};

}  // namespace hatmpi
