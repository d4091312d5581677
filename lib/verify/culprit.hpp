#pragma once

#include "verify/launches.hpp"

// Which change has slowed a replay, or a call that none of them aims at.
namespace hatmpi {

struct Inquiry {
  // The whole bundle against the default, in fresh launches.
  Comparison with_all;
  bool recurs = false;
  // One change, or one collective's rules, without which the call is faster again. Empty when there
  // is none.
  std::vector<Change> culprit = {};
};

// What got slower.
struct Symptom {
  std::string name;
  // These are left out first.
  std::vector<Change> suspects;
  // One run with that bundle, whose launches these are, or without any. Throws JobFailure.
  std::function<Sample(const Manifest&, Launches&, bool with_bundle)> time;
};
// Its suspects are those that are known to reach the call, or else all.
Symptom symptom_of(const Tuning& tuning, const Check& guard);
// It refers to the runner.
Symptom symptom_of(const Tuning& tuning, const std::string& name, const StoredTrace& replay,
                   ProgramRunner& runner, const Machine& machine);

// Times it under the bundle without each change in turn. Throws OutOfTime when there is no time for
// two rounds.
Inquiry find_culprit(const Site& site, const Manifest& manifest, const VerifyOptions& options,
                     const Symptom& symptom);

}  // namespace hatmpi
