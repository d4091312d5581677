#pragma once

#include "decide/decide.hpp"

// What is worth trying on one program.
namespace hatmpi {

// Minor rules are for calls that take too little of the run to show in it.
enum class Family { transport, threshold, rules, setting, minor_rules };

struct Candidate {
  std::string label;
  Family family{};
  // The default, with only this changed.
  Tuning tuning;
  // Of the program's whole run, first as the worker's times suggest and then as its own show.
  double speedup = 1;
  int parts = 1;
  int runs = 0;
  // What went wrong under it.
  Text barred = {};
};

// Those of the fast level's assumptions that the profile shows to be met, and those granted.
Assumptions assumptions_met(const Profile& profile, const EvidenceRules& rules);

// Everything that could change the program's calls and assumes no more than is met: each setting,
// thresholds around its busiest sizes, and the best rules that the dataset has for each collective.
std::vector<Candidate> candidates_for_program(const Model& model, const Dataset& dataset,
                                              const Profile& profile, TuningOptions options);
// The best of each family, since the worker can be wrong about a whole family, and then the rest by
// their speed-up. Minor rules only fill a short list, and none that is barred is on it.
std::vector<Candidate> shortlist(std::vector<Candidate> candidates, size_t length);
// Nothing when both change the same thing, or one makes the other idle.
std::optional<Candidate> combination_of(const Candidate& a, const Candidate& b);

}  // namespace hatmpi
