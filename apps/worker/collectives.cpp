#include "collectives.hpp"

#include <algorithm>

#include "algorithm_trace.hpp"
#include "operation.hpp"
#include "timing.hpp"
#include "variants.hpp"

namespace worker {
namespace {

constexpr int most_ranks_in_group = 32;
constexpr int most_nodes_in_group = 8;
constexpr const char* nothing_to_check = " right=1 agreed=1 ran=";

// Connections, and the rings of shared-memory cells, are set up by their first few hundred uses.
void warm_up(MPI_Comm comm) {
  const auto allreduce = make_operation("allreduce", 256, comm, 1);
  const double start = MPI_Wtime();
  for (int round = 0; round < 20 && reduce_max(MPI_Wtime() - start, comm) < 0.1; ++round) {
    for (int i = 0; i < 25; ++i) allreduce->run(comm);
  }
}

template <typename Call>
Trial between_barriers(MPI_Comm base, Call call) {
  return [base, call](int iterations) {
    std::vector<double> seconds(iterations);
    for (double& taken : seconds) {
      note_progress();
      synchronise(base);
      const double start = MPI_Wtime();
      call();
      taken = MPI_Wtime() - start;
    }
    return seconds;
  };
}

// Ranks compute between their calls, and each is the late one in turn. Only the calls are timed.
template <typename Call>
Trial staggered(MPI_Comm base, std::int64_t bytes, Call call) {
  constexpr int turns = 3;
  // About half of what a call takes on a fast network.
  const double step = 2e-6 + static_cast<double>(bytes) * 2e-10;
  const Trial with_computation = between_barriers(base, [step, call, rank = rank_in(base)] {
    for (int turn = 0; turn < turns; ++turn) {
      const double end = MPI_Wtime() + step * ((rank + turn) % turns);
      while (MPI_Wtime() < end) {
      }
      call();
    }
  });
  return [with_computation, step](int iterations) {
    std::vector<double> seconds = with_computation(iterations);
    for (double& taken : seconds) taken = (taken - step * turns * (turns - 1) / 2) / turns;
    return seconds;
  };
}

struct OperationName {
  explicit OperationName(std::string name) {
    const std::string prefix = "staggered_";
    is_staggered = name.find(prefix) == 0;
    if (is_staggered) name.erase(0, prefix.size());
    const size_t place = name.find("_in_");
    call = name.substr(0, place);
    if (place != std::string::npos) groups = name.substr(place + 4);
  }

  bool is_staggered;
  std::string call;
  std::string groups;
};

std::string check_once(Operation& operation, MPI_Comm comm, MPI_Comm base) {
  // han makes its own communicators at the first call, with collectives that are not this one.
  operation.run(comm);
  note_progress();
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

MPI_Comm CollectiveBench::variant_of(MPI_Comm base, const std::string& collective,
                                     const std::string& variant) {
  if (variant == untouched_variant) return base;
  const auto [entry, added] = variants_.try_emplace({base, collective + variant}, MPI_COMM_NULL);
  if (added) entry->second = make_variant(base, collective, variant);
  return entry->second;
}

MPI_Comm CollectiveBench::group_within(MPI_Comm base, const std::string& groups, int ranks,
                                       int ranks_per_node) {
  if (groups.empty()) return base;
  const auto [entry, added] =
      variants_.try_emplace({base, groups + std::to_string(ranks)}, MPI_COMM_NULL);
  if (!added) return entry->second;
  const int rank = rank_in(base);
  // Like the rows of a transpose, each of the "groups" has a few ranks of each of a few nodes.
  const int nodes = std::clamp(size_of(base) / ranks_per_node, 1, most_nodes_in_group);
  const int colour = groups == "rows" ? rank / ranks
                     : groups == "columns"
                         ? rank % (size_of(base) / ranks)
                         : rank / ranks_per_node / nodes * ranks_per_node +
                               rank % ranks_per_node / (most_ranks_in_group / nodes);
  MPI_Comm_split(base, colour, rank, &entry->second);
  return entry->second;
}

void CollectiveBench::measure(const Request& request) {
  const OperationName name(request.text("collective"));
  const int ranks = request.count("ranks");
  const int ranks_per_node = request.count("ranks_per_node");
  const std::int64_t bytes = request.number("bytes");
  const bool is_grid = name.groups == "rows" || name.groups == "columns";
  MPI_Comm base = communicator_for(
      is_grid ? placement_.nodes * ranks_per_node / ranks * ranks : ranks, ranks_per_node);
  if (base == MPI_COMM_NULL) return;
  MPI_Comm party = group_within(base, name.groups, ranks, ranks_per_node);
  std::unique_ptr<Operation> operation;
  std::vector<Trial> trials;
  std::vector<std::string> checks;
  if (name.call == "job_start") {
    trials.emplace_back([this](int count) { return std::vector(count, seconds_to_start_); });
    checks.emplace_back(nothing_to_check);
  } else {
    operation = make_operation(name.call, bytes, party, ranks_per_node);
    for (const auto& variant : split(request.text("variants"), ',')) {
      set_watchdog(request.count("timeout"));
      // If the job hangs or dies now, hatmpi knows whom to blame.
      reply("trying index=" + std::to_string(trials.size()));
      MPI_Comm comm = variant_of(party, name.call, variant);
      checks.push_back(check_once(*operation, comm, base));
      const auto call = [&operation, comm] { operation->run(comm); };
      trials.push_back(name.is_staggered ? staggered(base, bytes, call)
                                         : between_barriers(base, call));
    }
  }
  if (request.count("control") != 0) {
    // Empty messages meet no rule, threshold or component, so they show this launch's luck.
    trials.push_back(between_barriers(base, [base] {
      for (int i = 0; i < 3; ++i) synchronise(base);
    }));
    checks.emplace_back(nothing_to_check);
  }
  set_watchdog(request.count("timeout"));
  reply("timing");
  const auto results = time_in_turns(trials, request, base);
  for (size_t i = 0; i < results.size(); ++i) {
    reply("result samples=" + std::to_string(results[i].samples) + checks[i] +
          " times=" + comma_list(results[i].medians_us));
  }
}

// Neither han nor hcoll serves Reduce_scatter, so only a libmpi that hides its calls shows nothing.
void CollectiveBench::report_tracing() {
  MPI_Comm pair = communicator_for(2, placement_.ranks_per_node);
  if (pair == MPI_COMM_NULL) return;
  const auto operation = make_operation("reduce_scatter", 8, pair, placement_.ranks_per_node);
  reply("result" +
        check_once(*operation, variant_of(pair, "reduce_scatter", "tuned:0:0:0:0"), pair));
}

}  // namespace worker
