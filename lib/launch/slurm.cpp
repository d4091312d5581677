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

// The last value that the options give, in any of sbatch's spellings.
std::optional<std::string> option_value(const Strings& options, const std::string& name,
                                        const std::string& letter = {}) {
  std::optional<std::string> value;
  for (size_t i = 0; i < options.size(); ++i) {
    const std::string& word = options[i];
    if (word == name || word == letter)
      value = i + 1 < options.size() ? options[i + 1] : "";
    else if (word.starts_with(name + "="))
      value = word.substr(name.size() + 1);
    else if (!letter.empty() && word.starts_with(letter))
      value = word.substr(letter.size());
  }
  return value;
}

}  // namespace

Submission submit(const SlurmRequest& request, const Strings& command, bool wait,
                  const Environment& environment) {
  Strings words = slurm_command("sbatch", request, environment);
  const Strings& options = request.options;
  const std::string log = option_value(options, "--output", "-o").value_or("hatmpi-%j.out");
  append(words, {"--parsable", "--output=" + log});
  // A list of nodes says how many it is.
  if (option_value(options, "--nodelist", "-w")) std::erase(words, "--nodes=1");
  // Another job on the same node would spoil the timings.
  if (!option_value(options, "--oversubscribe", "-s")) words.emplace_back("--exclusive");
  // An exclusive job gets all the cores, but all the memory only when it asks.
  if (!variable(environment, "SBATCH_MEM_PER_NODE") &&
      !variable(environment, "SBATCH_MEM_PER_CPU") && !option_value(options, "--mem-per-cpu") &&
      !option_value(options, "--mem-per-gpu"))
    words.emplace_back("--mem=0");
  if (wait) words.emplace_back("--wait");
  append(words, options);
  if (wait) log_info("submitting, then waiting for the job to end");
  const Outcome outcome = run({words, environment}, std::numeric_limits<double>::infinity(),
                              "#!/bin/sh\nexec " + shell_line(command));
  const Strings answer = split(outcome.output, ";\n");
  if (answer.empty()) throw RunError("sbatch refused the job: {}", last_words(outcome.errors));
  return {answer[0], outcome.status, replace_all(log, "%j", answer[0])};
}

std::vector<int> cpus_in_partition(const std::string& partition, const Environment& environment) {
  if (!find_program("sinfo", environment))
    throw InputError("sinfo is not on the PATH; tune --site needs Slurm");
  const Outcome outcome = run(
      {{"sinfo", "--noheader", "--Node", "--format=%c", "--partition=" + partition}, environment},
      300);
  if (outcome.status != 0) throw RunError("sinfo failed: {}", last_words(outcome.errors));
  std::vector<int> cpus;
  for (const auto& word : split(outcome.output))
    cpus.push_back(static_cast<int>(parse_integer(word).value_or(0)));
  return cpus;
}

Command on_partition(const SlurmRequest& request, const Strings& command,
                     const Environment& environment) {
  Strings words = slurm_command("srun", request, environment);
  words.emplace_back("--mpi=none");
  append(words, request.options);
  append(words, command);
  return {words, environment};
}

}  // namespace hatmpi
