#pragma once

#include "verify/timing.hpp"

namespace hatmpi {

Verified figure_of(const std::string& subject, const Comparison& comparison);

// What a verification found, and what may be said of the bundle after it.
struct Verdict {
  // What shows that the bundle is not in force, or that no job runs under it.
  Strings faults;
  std::vector<Breakage> broken;
  Timings timings;
  std::vector<Untimed> untimed;
  // See Screening.
  double missing_seconds = 0;
  double seconds_per_launch = 0;
  // Why the timings may not speak for the jobs that the bundle is for, each with its remedy.
  Strings caveats;

  // Of a single check, or overall.
  bool has_loss() const;
  bool passes() const { return faults.empty() && broken.empty() && !has_loss(); }
  Status status() const;
  // What keeps a bundle that passes from being verified, each with what would settle it.
  Strings unsettled() const;
  // The changes that are shown to break a call or to be slower.
  std::vector<Withdrawal> withdrawals() const;

  // The overall figure first.
  std::vector<Verified> figures() const;
  void record_in(Tuning& tuning) const;
  Document document() const;
  // The figures and the findings, without the status.
  std::string text() const;
};

}  // namespace hatmpi
