#pragma once

#include "verify/criteria.hpp"
#include "verify/screening.hpp"

namespace hatmpi {

struct Timings {
  std::vector<CheckResult> results;
  // Over all that the bundle means to change.
  std::optional<Comparison> overall;
  int launches = 0;
  // The deadline came while something was still open.
  bool cut_short = false;
  std::map<std::string, Comparison> programs = {};
  // A sentence for each overhead that has surely grown.
  Strings costs = {};
};

// Alternates fresh launches with and without the bundle, and goes on with what they leave open.
// `withdrawing` says that certain losses will be withdrawn, so that only the rest is compared
// overall, and that time is kept for one launch more. Throws BundleFault, and OutOfTime when there
// was no time for two launches of each kind.
Timings time_checks(Launches& launches, const Screening& screening, bool withdrawing);

}  // namespace hatmpi
