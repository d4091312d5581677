#pragma once

#include "workload/profile.hpp"

// A program's time in MPI, as operations that the worker can repeat.
namespace hatmpi {

struct ProgramCall {
  std::string program;
  // As the worker spells it.
  std::string operation;
  int ranks = 0;
  int ranks_per_node = 0;
  Bytes bytes = 0;
  // Of the run. For messages, it leaves out polling.
  double share = 0;
  // Of one rank, over the whole run.
  double calls_per_second = 0;
};

// The busiest first, and only those that can matter.
std::vector<ProgramCall> calls_of(const Profile& profile, const std::string& program);
// The run's time as a share of its usual one, from the logarithms of each call's microseconds. A
// call counts for no more than its usual time explains, since the rest is spent on something else.
double relative_run_time(const std::vector<ProgramCall>& calls, const std::vector<double>& usual,
                         const std::vector<double>& now);
// Its messages, and the blocks that its collectives send.
std::vector<MessageUsage> messages_of(const Profile& profile);

}  // namespace hatmpi
