#pragma once

#include "support/process.hpp"

namespace hatmpi {

struct SlurmRequest {
  std::string partition;
  std::string account;
  // In any form that Slurm takes.
  std::string time;
  int nodes = 1;
  std::optional<int> ranks_per_node;
  // Any further options. They come after hatmpi's own, and so replace them.
  Strings options = {};
};

// Hands the command to sbatch and returns the job's id. With `wait`, `status` is the job's exit
// status.
struct Submission {
  std::string job;
  int status = 0;
  // The file that takes the job's output.
  std::string log;
};
Submission submit(const SlurmRequest& request, const Strings& command, bool wait,
                  const Environment& environment);

// The CPUs of each of a partition's nodes; none when Slurm does not know it.
std::vector<int> cpus_in_partition(const std::string& partition, const Environment& environment);

// Runs the command once on each requested node, waiting in the queue as long as it takes.
Command on_partition(const SlurmRequest& request, const Strings& command,
                     const Environment& environment);

}  // namespace hatmpi
