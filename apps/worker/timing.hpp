#pragma once

#include <mpi.h>

#include <functional>
#include <vector>

#include "request.hpp"

namespace worker {

// Runs n iterations and returns the seconds that each took on this rank.
using Trial = std::function<std::vector<double>(int iterations)>;

struct TrialResult {
  // Per repeat, the median over iterations of the slowest rank, in microseconds.
  std::vector<double> medians_us;
  int samples = 0;
};

// Times the trials in turns, in shuffled order. The request gives `repeats`, the time target
// `point_us` per trial or a fixed number of `iterations`, and `drop`: a trial this many percent of
// the best is not repeated (0 keeps all; the first trial is the reference and always stays).
std::vector<TrialResult> time_in_turns(const std::vector<Trial>& trials, const Request& request,
                                       MPI_Comm comm);

}  // namespace worker
