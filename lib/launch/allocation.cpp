#include "launch/allocation.hpp"

#include <ctime>

#include "support/error.hpp"

namespace hatmpi {
namespace {

constexpr Bytes max_hostfile_bytes = 64 * MiB;

std::optional<int> positive_count(std::string_view text) {
  const auto value = parse_integer(text);
  if (!value || *value < 1 || *value > 1'000'000) return std::nullopt;
  return static_cast<int>(*value);
}

Allocation allocation_of(std::vector<Host> hosts) {
  Allocation allocation{std::move(hosts)};
  allocation.nodes = static_cast<int>(allocation.hosts.size());
  for (const auto& host : allocation.hosts) {
    if (host.slots == 0) continue;
    allocation.slots_per_node =
        std::min(allocation.slots_per_node.value_or(host.slots), host.slots);
  }
  return allocation;
}

// Slurm writes "64(x3),32".
std::optional<int> smallest_share(const std::string& list) {
  std::optional<int> smallest;
  for (const auto& entry : split(list, ",")) {
    const auto count = positive_count(entry.substr(0, entry.find('(')));
    if (count && (!smallest || *count < *smallest)) smallest = count;
  }
  return smallest;
}

// Slurm counts in MiB, and zero stands for all that the node has.
std::optional<Bytes> granted_memory(const Environment& environment, std::optional<int> cpus) {
  const auto bytes_in = [&](const char* name) {
    return std::clamp<Bytes>(parse_integer(variable(environment, name).value_or("")).value_or(0), 0,
                             GiB) *
           MiB;
  };
  const Bytes per_node = bytes_in("SLURM_MEM_PER_NODE");
  const Bytes granted =
      per_node > 0 ? per_node
                   : std::min(bytes_in("SLURM_MEM_PER_CPU"), 1024 * GiB) * cpus.value_or(0);
  return granted > 0 ? std::optional(granted) : std::nullopt;
}

}  // namespace

Allocation find_allocation(const Environment& environment,
                           const std::optional<fs::path>& hostfile) {
  const auto from_file = [](const fs::path& path) {
    return allocation_of(parse_hosts(read_text(path, max_hostfile_bytes), path.string()));
  };
  const auto job = variable(environment, "SLURM_JOB_ID");
  if (hostfile || job) {
    Allocation allocation = hostfile ? from_file(*hostfile) : Allocation{};
    allocation.slurm_job = job;
    allocation.cpus_per_node =
        smallest_share(variable(environment, "SLURM_JOB_CPUS_PER_NODE").value_or(""));
    allocation.memory_per_node = granted_memory(environment, allocation.cpus_per_node);
    if (hostfile) return allocation;
    const auto nodes = positive_count(variable(environment, "SLURM_JOB_NUM_NODES").value_or(""));
    allocation.nodes = nodes.value_or(1);
    allocation.slots_per_node =
        smallest_share(variable(environment, "SLURM_TASKS_PER_NODE").value_or(""));
    return allocation;
  }
  for (const char* name : {"PBS_NODEFILE", "LSB_DJOB_HOSTFILE"}) {
    const auto path = variable(environment, name);
    if (!path) continue;
    std::vector<Host> hosts = from_file(*path).hosts;
    for (auto& host : hosts) host.slots = std::max(host.slots, 1);
    Allocation allocation = allocation_of(hosts);
    if (std::string_view(name) != "PBS_NODEFILE" ||
        std::ranges::max(hosts, {}, &Host::slots).slots > 1)
      return allocation;
    allocation.counts_only_nodes = true;
    for (const char* cpus : {"PBS_NUM_PPN", "NCPUS", "PBS_PPN"}) {
      if (const auto count = positive_count(variable(environment, cpus).value_or("")))
        allocation.cpus_per_node = count;
    }
    return allocation;
  }
  if (const auto pairs = variable(environment, "LSB_MCPU_HOSTS")) {
    std::string lines;
    for (const auto& word : split(*pairs)) lines += word + (positive_count(word) ? '\n' : ' ');
    return allocation_of(parse_hosts(lines, "LSB_MCPU_HOSTS"));
  }
  return {};
}

std::optional<double> seconds_left(const Allocation& allocation, const Environment& environment) {
  if (!allocation.slurm_job) return std::nullopt;
  if (find_program("squeue", environment)) {
    const Command query{{"squeue", "--noheader", "--format=%L", "--jobs=" + *allocation.slurm_job},
                        environment};
    if (const auto answer = run(query, 20); answer.status == 0)
      return parse_seconds(trim(answer.output));
  }
  const auto end = parse_integer(variable(environment, "SLURM_JOB_END_TIME").value_or(""));
  if (!end) return std::nullopt;
  return static_cast<double>(*end - std::time(nullptr));
}

}  // namespace hatmpi
