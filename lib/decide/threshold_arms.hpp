#pragma once

#include "decide/race_result.hpp"
#include "decide/thresholds.hpp"

namespace hatmpi {

// A threshold, with the traffic whose protocol it changes in those jobs. The rows tell each job's
// default, and `before` are the settings that it comes on top of.
RaceArm threshold_arm(const Thresholds& thresholds, const std::vector<ProtocolMeasurement>& rows,
                      const std::vector<Shape>& jobs, const ThresholdLimits& limits,
                      const LaunchSettings& before = {});

// The arm as the dataset has raced it, which another release may have done on other kinds of
// traffic. A race for one application does not speak for a site, or for other sends.
RaceArm as_raced(RaceArm arm, const Dataset& dataset, bool for_site);

// The measured job that speaks for each density of a layout, the densest first: that with the most
// similar node count. Empty when a density has none, or the layout has several nodes and it has
// one.
std::vector<Shape> jobs_that_speak_for(const Layout& layout, const std::set<Shape>& measured);

}  // namespace hatmpi
