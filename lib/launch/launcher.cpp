#include "launch/launcher.hpp"

#include "support/error.hpp"

namespace hatmpi {
namespace {

Strings host_arguments(const Allocation& allocation, const JobSize& size) {
  Strings hosts;
  for (const auto& host : allocation.hosts) {
    if (std::ssize(hosts) == size.nodes) break;
    hosts.push_back(fmt::format("{}:{}", host.name, size.ranks_per_node));
  }
  if (hosts.empty()) return {};
  return {"--host", join(hosts, ",")};
}

Strings mpirun_arguments(const Launcher& launcher, const JobSize& size) {
  const bool beyond_slots =
      size.oversubscribed ||
      size.ranks_per_node > launcher.allocation.slots_per_node.value_or(size.ranks_per_node);
  Strings words{
      "mpirun", "-n", std::to_string(size.ranks()), "--map-by",
      fmt::format("ppr:{}:node{}", size.ranks_per_node, beyond_slots ? ":OVERSUBSCRIBE" : "")};
  append(words, host_arguments(launcher.allocation, size));
  if (!contains(launcher.extra_arguments, "--bind-to")) {
    append(words, {"--bind-to", size.bound && !size.oversubscribed ? "core" : "none"});
  }
  return words;
}

Strings srun_arguments(const Launcher& launcher, const JobSize& size) {
  Strings words{"srun",
                fmt::format("--nodes={}", size.nodes),
                fmt::format("--ntasks={}", size.ranks()),
                fmt::format("--ntasks-per-node={}", size.ranks_per_node),
                "--distribution=block",
                "--kill-on-bad-exit",
                "--export=ALL",
                "--input=0"};
  if (!variable(launcher.environment, "SLURM_MPI_TYPE")) words.emplace_back("--mpi=pmix");
  if (size.oversubscribed) words.emplace_back("--overcommit");
  words.emplace_back(size.bound && !size.oversubscribed ? "--cpu-bind=cores" : "--cpu-bind=none");
  return words;
}

}  // namespace

Command Launcher::command(const JobSize& size, const Strings& application,
                          const Environment& settings) const {
  if (allocation.is_given() && size.nodes > allocation.nodes) {
    throw InputError("{} nodes are asked for, but the allocation has {}", size.nodes,
                     allocation.nodes);
  }
  Command command{
      program == LaunchProgram::srun ? srun_arguments(*this, size) : mpirun_arguments(*this, size),
      environment};
  append(command.words, extra_arguments);
  // Administrators tune as root, and the job is our own.
  command.environment["OMPI_ALLOW_RUN_AS_ROOT"] = "1";
  command.environment["OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"] = "1";
  // A site's task prolog must not load its bundle into a job that measures the default.
  command.environment["HATMPI_PROLOG"] = "off";
  if (size.oversubscribed) command.environment["OMPI_MCA_mpi_yield_when_idle"] = "1";
  // Every way that mpirun has to forward a variable clashes with one that the user may be using.
  Strings assignments;
  for (const auto& [name, value] : settings) {
    if (name.starts_with("OMPI_"))
      command.environment[name] = value;
    else
      assignments.push_back(fmt::format("{}={}", name, value));
  }
  if (!assignments.empty()) command.words.emplace_back("env");
  append(command.words, assignments);
  append(command.words, application);
  return command;
}

Environment ucx_variables(const Environment& environment) {
  Environment found = environment;
  std::erase_if(found, [](const auto& entry) { return !entry.first.starts_with("UCX_"); });
  return found;
}

}  // namespace hatmpi
