#include "launch/launcher.hpp"

#include <span>

#include "support/error.hpp"

namespace hatmpi {
namespace {

// A file, because an argument holds only a few thousand names.
void name_hosts(const Allocation& allocation, const JobSize& size, Command& command) {
  if (allocation.hosts.empty()) return;
  std::string lines;
  for (Host host : std::span(allocation.hosts).first(static_cast<size_t>(size.nodes))) {
    host.slots = size.ranks_per_node;
    lines += hostfile_line(host);
  }
  command.files = std::make_shared<TemporaryFolder>();
  const fs::path hostfile = command.files->path() / "hosts";
  replace_file(hostfile, lines);
  append(command.words, {"--hostfile", hostfile.string()});
}

// From 4.1, PRRTE also spells them without the hyphen.
bool has_flag(const Strings& arguments, const std::string& name) {
  return std::any_of(arguments.begin(), arguments.end(), [&](const std::string& word) {
    return word.starts_with('-') &&
           replace_all(word, "-", "").starts_with(replace_all(name, "-", ""));
  });
}

// mpirun 5 refuses a flag that is given twice, so the user's own replace ours.
Strings mpirun_arguments(const Launcher& launcher, const JobSize& size) {
  const bool beyond_slots =
      size.oversubscribed ||
      size.ranks_per_node > launcher.allocation.slots_per_node.value_or(size.ranks_per_node);
  const bool users_binding = has_flag(launcher.extra_arguments, "bind-to");
  const bool binds = size.bound && !size.oversubscribed;
  std::string mapping = fmt::format("ppr:{}:node", size.ranks_per_node);
  if (beyond_slots)
    mapping += ":OVERSUBSCRIBE";
  else if (binds && !users_binding && size.cores_per_rank > 1)
    mapping += fmt::format(":PE={}", size.cores_per_rank);
  Strings words{"mpirun", "-n", std::to_string(size.ranks())};
  if (size.is_placed_by_site) return words;
  if (!has_flag(launcher.extra_arguments, "map-by")) append(words, {"--map-by", mapping});
  if (!users_binding) append(words, {"--bind-to", binds ? "core" : "none"});
  return words;
}

Strings srun_arguments(const Launcher& launcher, const JobSize& size) {
  Strings words{"srun",
                fmt::format("--nodes={}", size.nodes),
                fmt::format("--ntasks={}", size.ranks()),
                fmt::format("--ntasks-per-node={}", size.ranks_per_node),
                "--distribution=block:block",
                "--kill-on-bad-exit",
                "--export=ALL",
                "--input=0"};
  if (!variable(launcher.environment, "SLURM_MPI_TYPE")) words.emplace_back("--mpi=pmix");
  if (size.is_placed_by_site) return words;
  if (size.oversubscribed) words.emplace_back("--overcommit");
  const bool binds = size.bound && !size.oversubscribed;
  words.emplace_back(binds ? "--cpu-bind=cores" : "--cpu-bind=none");
  const int cpus = std::min(size.cores_per_rank * size.cpus_per_core,
                            launcher.allocation.cpus_per_node.value_or(0) / size.ranks_per_node);
  if (binds && cpus > 0) words.push_back(fmt::format("--cpus-per-task={}", cpus));
  return words;
}

}  // namespace

int NodeCores::per_rank(int ranks_per_node) const {
  const int ranks_per_socket = (ranks_per_node + sockets - 1) / sockets;
  return std::max((count / sockets - withheld) / ranks_per_socket, 1);
}

Command Launcher::command(const JobSize& size, const Strings& application,
                          const Environment& settings) const {
  if (allocation.is_given() && size.nodes > allocation.nodes) {
    throw InputError("{} nodes are asked for, but the allocation has {}", size.nodes,
                     allocation.nodes);
  }
  Command command{
      program == LaunchProgram::srun ? srun_arguments(*this, size) : mpirun_arguments(*this, size),
      environment};
  if (program == LaunchProgram::mpirun) name_hosts(allocation, size, command);
  append(command.words, extra_arguments);
  // Administrators tune as root, and the job is our own.
  command.environment["OMPI_ALLOW_RUN_AS_ROOT"] = "1";
  command.environment["OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"] = "1";
  // The task prolog of release 0.2.0 would load its bundle into a job that measures the default.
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

Environment library_variables(const Environment& environment) {
  Environment found = environment;
  std::erase_if(found, [](const auto& entry) {
    const std::string& name = entry.first;
    return !name.starts_with("UCX_") && !name.starts_with("MPI_UCX_") &&
           !name.starts_with("UCC_") && !name.starts_with("HCOLL_");
  });
  return found;
}

}  // namespace hatmpi
