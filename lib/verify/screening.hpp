#pragma once

#include "verify/launches.hpp"

namespace hatmpi {

struct Breakage {
  Change change;
  // The legal call that it breaks, in words.
  std::string call;

  Withdrawal withdrawal() const { return {change, std::nullopt}; }
  std::string finding() const { return "a broken call: " + call; }
};

// The first launch of a verification proves each change in force and correct, and learns from what
// that takes how many of them the time allows to be timed.
struct Screening {
  // After one that affects other changes, nothing more was looked at.
  std::vector<Breakage> broken;
  // What the time allows, in this many launches with the bundle and as many without.
  std::vector<Check> checks;
  int pairs = 0;
  double seconds_per_launch = 0;
  std::vector<Untimed> untimed;
  // Roughly what the changes that were left out for time would have added.
  double missing_seconds = 0;
};

// Takes the most valuable trials first. Throws BundleFault, and OutOfTime when not even a job
// starts in time.
Screening screen(Launches& launches, const VerificationPlan& plan);

}  // namespace hatmpi
