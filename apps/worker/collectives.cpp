#include "collectives.hpp"

#include <unistd.h>

#include <stdexcept>

#include "algorithm_trace.hpp"
#include "operation.hpp"
#include "timing.hpp"
#include "variables.hpp"

namespace worker {
namespace {

// Connections, and the rings of shared-memory cells, are set up by their first few hundred uses.
void warm_up(MPI_Comm comm) {
  Operation allreduce("allreduce", 256, comm);
  const double start = MPI_Wtime();
  for (int round = 0; round < 20 && reduce_max(MPI_Wtime() - start, comm) < 0.1; ++round) {
    for (int i = 0; i < 25; ++i) allreduce.run(comm);
  }
}

template <typename Call>
Trial between_barriers(MPI_Comm base, Call call) {
  return [base, call](int iterations) {
    std::vector<double> seconds(iterations);
    for (double& taken : seconds) {
      synchronise(base);
      const double start = MPI_Wtime();
      call();
      taken = MPI_Wtime() - start;
    }
    return seconds;
  };
}

std::string check_once(Operation& operation, MPI_Comm comm, MPI_Comm base) {
  // han makes its own communicators at the first call, with collectives that are not this one.
  operation.run(comm);
  hatmpi_trace_begin(comm);
  const bool right = operation.gives_right_result(comm);
  const std::string ran = hatmpi_trace_end();
  const double first = fingerprint(ran.substr(0, ran.find(',')));
  std::vector<double> verdict{right ? 0.0 : 1.0, first, -first};
  reduce_max(verdict, base);
  return std::string(" right=") + (verdict[0] == 0 ? "1" : "0") +
         " agreed=" + (verdict[1] == -verdict[2] ? "1" : "0") + " ran=" + ran;
}

}  // namespace

MPI_Comm CollectiveBench::communicator_for(int ranks, int ranks_per_node) {
  const auto [entry, added] = shapes_.try_emplace({ranks, ranks_per_node}, MPI_COMM_NULL);
  if (!added) return entry->second;
  const bool member = placement_.takes_part(world_rank(), ranks, ranks_per_node);
  MPI_Comm_split(MPI_COMM_WORLD, member ? 0 : MPI_UNDEFINED, world_rank(), &entry->second);
  if (member) warm_up(entry->second);
  return entry->second;
}

// A variant is "component:algorithm:fan:segment:requests". A communicator keeps the algorithm that
// was forced when it was made.
MPI_Comm CollectiveBench::variant_of(MPI_Comm base, const std::string& collective,
                                     const std::string& variant) {
  if (variant == "default:0:0:0:0") return base;
  const auto [entry, added] = variants_.try_emplace({base, collective + variant}, MPI_COMM_NULL);
  if (!added) return entry->second;
  const auto parts = split(variant, ':');
  const std::string prefix = "coll_tuned_" + collective + "_algorithm";
  const std::map<std::string, std::string> settings{{prefix, parts.at(1)},
                                                    {prefix + "_tree_fanout", parts.at(2)},
                                                    {prefix + "_chain_fanout", parts.at(2)},
                                                    {prefix + "_segmentsize", parts.at(3)},
                                                    {prefix + "_max_requests", parts.at(4)}};
  std::map<std::string, int> earlier;
  for (const auto& [name, value] : settings) {
    const auto current = parts[1] != "0" ? read_variable(name) : std::nullopt;
    if (!current) continue;
    earlier[name] = *current;
    if (!write_variable(name, std::stoi(value)))
      throw std::runtime_error("Open MPI refused to set " + name);
  }
  if (parts[1] != "0" && earlier.empty()) throw std::runtime_error("coll/tuned is not loaded");
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  if (parts[0] != "default") MPI_Info_set(info, "ompi_comm_coll_preference", parts[0].c_str());
  MPI_Comm_dup_with_info(base, info, &entry->second);
  MPI_Info_free(&info);
  for (const auto& [name, value] : earlier) write_variable(name, value);
  return entry->second;
}

void CollectiveBench::measure(const Request& request) {
  MPI_Comm base = communicator_for(request.count("ranks"), request.count("ranks_per_node"));
  if (base == MPI_COMM_NULL) return;
  const std::string& collective = request.text("collective");
  Operation operation(collective, request.number("bytes"), base);
  std::vector<Trial> trials;
  std::vector<std::string> checks;
  for (const auto& variant : split(request.text("variants"), ',')) {
    alarm(static_cast<unsigned>(request.count("timeout")));
    // If the job hangs or dies now, hatmpi knows whom to blame.
    reply("trying index=" + std::to_string(trials.size()));
    MPI_Comm comm = variant_of(base, collective, variant);
    checks.push_back(check_once(operation, comm, base));
    trials.push_back(between_barriers(base, [&operation, comm] { operation.run(comm); }));
  }
  if (request.count("control") != 0) {
    // No setting of ours touches a small non-blocking collective, so it shows this launch's luck.
    trials.push_back(between_barriers(base, [base] { reduce_max(0.0, base); }));
    checks.emplace_back(" right=1 agreed=1 ran=");
  }
  alarm(static_cast<unsigned>(request.count("timeout")));
  reply("timing");
  const auto results = time_in_turns(trials, request, base);
  for (size_t i = 0; i < results.size(); ++i) {
    reply("result samples=" + std::to_string(results[i].samples) + checks[i] +
          " times=" + comma_list(results[i].medians_us));
  }
}

}  // namespace worker
