#include "launch/slurm.hpp"

#include <limits>

#include "support/error.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

Strings slurm_command(const std::string& program, const SlurmRequest& request,
                      const Environment& environment) {
  if (!find_program(program, environment)) {
    throw InputError("{} is not on the PATH; --submit and --partition need Slurm", program);
  }
  Strings words{program, "--job-name=hatmpi", "--export=ALL",
                fmt::format("--nodes={}", request.nodes)};
  if (!request.partition.empty()) words.push_back("--partition=" + request.partition);
  if (!request.account.empty()) words.push_back("--account=" + request.account);
  if (!request.time.empty()) words.push_back("--time=" + request.time);
  if (request.ranks_per_node)
    words.push_back(fmt::format("--ntasks-per-node={}", *request.ranks_per_node));
  return words;
}

}  // namespace

Submission submit(const SlurmRequest& request, const Strings& command, bool wait,
                  const Environment& environment) {
  Strings words = slurm_command("sbatch", request, environment);
  // Another job on the same node would spoil the timings.
  append(words, {"--parsable", "--exclusive", "--output=hatmpi-%j.out"});
  // An exclusive job gets all the cores, but all the memory only when it asks.
  if (!variable(environment, "SBATCH_MEM_PER_NODE") && !variable(environment, "SBATCH_MEM_PER_CPU"))
    words.emplace_back("--mem=0");
  if (wait) words.emplace_back("--wait");
  if (wait) log_info("submitting, then waiting for the job to end");
  const Outcome outcome = run({words, environment}, std::numeric_limits<double>::infinity(),
                              "#!/bin/sh\nexec " + shell_line(command));
  const Strings answer = split(outcome.output, ";\n");
  if (answer.empty()) throw RunError("sbatch refused the job: {}", last_words(outcome.errors));
  return {answer[0], outcome.status};
}

Command on_partition(const SlurmRequest& request, const Strings& command,
                     const Environment& environment) {
  Strings words = slurm_command("srun", request, environment);
  words.emplace_back("--mpi=none");
  append(words, command);
  return {words, environment};
}

}  // namespace hatmpi
