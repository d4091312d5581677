#pragma once

#include "decide/setting_ladder.hpp"
#include "workflow/campaign.hpp"

namespace hatmpi {

// The heat's entrants that the campaign asks for.
std::vector<Entrant> entrants_to_race(const Heat& heat, const Machine& machine,
                                      const Campaign& campaign);

// Races the table of launch-time settings, and runs the legal calls under each winner.
class SettingsStage {
 public:
  SettingsStage(const Site& site, const Campaign& campaign, Journal& journal,
                CampaignResult& result);

  // `threshold` is in force in its jobs, and `share` is the part of the remaining time that it may
  // take.
  void run(const std::vector<Stage>& stages, double share, const Environment& threshold = {});
  const LaunchSettings& winners() const { return ladder_.winners(); }

 private:
  bool is_open(const Heat& heat, Stage stage) const;
  void hold(const Heat& heat, const Site& site, const Environment& threshold);
  bool breaks_a_call(const Entrant& entrant, const Site& site, const Environment& variables);

  const Site& site_;
  const Campaign& campaign_;
  Journal& journal_;
  CampaignResult& result_;
  SettingLadder ladder_;
};

}  // namespace hatmpi
