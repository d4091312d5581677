#pragma once

#include "dataset/dataset.hpp"

// What real jobs under launch-time settings show, against jobs under the default.
namespace hatmpi {

// Whether neither can change the other's traffic, so that one job can time both.
bool are_independent(const RaceArm& a, const RaceArm& b);

// Every job pays an overhead, whether or not it makes the calls that gain. So only a transport may
// have one, or a change in a bundle for profiles, which holds only what their programs call.
bool is_worth_an_overhead(const std::optional<LaunchSetting>& setting, double speedup,
                          bool is_for_profiles);

// From worst to best.
enum class RaceOutcome { untried, fails, loses, ties, wins };

struct RaceResult {
  RaceOutcome outcome = RaceOutcome::untried;
  // Further launches are unlikely to change that.
  bool settled = false;
  // The fewest launches that any of its traffic has had.
  int rounds = 0;
  // Over all kinds of traffic that it aims at, alike.
  double speedup = 1;
  // The traffic that fares worst.
  Traffic worst{};
  double worst_speedup = 1;
};

// An arm wins when it gains overall and loses on no kind of traffic. Each kind needs two
// launches with it and two without, at one or more of its sizes.
RaceResult race_result(const std::vector<TrafficTiming>& rows, const RaceArm& arm);

}  // namespace hatmpi
