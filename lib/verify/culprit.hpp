#pragma once

#include "verify/launches.hpp"

// Which change has slowed a call that none of them aims at.
namespace hatmpi {

// Those that are known to reach the call, or else all.
std::vector<Change> suspects_of(const Tuning& tuning, const Check& guard);

struct Inquiry {
  // The whole bundle against the default, in fresh launches.
  Comparison with_all;
  bool recurs = false;
  // One change, or one collective's rules, without which the call is faster again. Empty when there
  // is none.
  std::vector<Change> culprit = {};
};

// Times the guard under the bundle without each change in turn. Throws OutOfTime when there is no
// time for two rounds.
Inquiry find_culprit(const Site& site, const Manifest& manifest, const VerifyOptions& options,
                     const Check& guard);

}  // namespace hatmpi
