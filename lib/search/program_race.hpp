#pragma once

#include "decide/program_candidates.hpp"
#include "measure/experiment.hpp"

namespace hatmpi {

// The cost of one run of the program under a tuning, or under the default for null. Throws
// JobFailure.
using RunProgram = std::function<double(const Tuning*)>;

struct ProgramRace {
  // The shortlist and then its combinations, each with what its runs showed.
  std::vector<Candidate> candidates;
  // Those that seem to beat the default, the best first.
  std::vector<size_t> leaders;
  bool had_time = true;
};

// How many candidates that many runs can tell apart.
size_t shortlist_length_for(int runs);

// Every candidate runs twice. The best three go on, with their combinations, and the field then
// shrinks until one is left or the runs are used. One run that fails bars its candidate.
ProgramRace race_on_program(const Site& site, std::vector<Candidate> shortlist,
                            const RunProgram& run_program, int runs, double seconds_to_keep);

}  // namespace hatmpi
