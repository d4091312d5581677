#include "simulate/schedule.hpp"

#include "openmpi/builtin.hpp"
#include "simulate/schedule_builder.hpp"

namespace hatmpi {

Choice builtin_counterpart(Collective collective, int ranks, Bytes bytes, Bytes element_bytes) {
  Choice choice = after_fallbacks(collective, builtin_choice(collective, ranks, bytes), ranks,
                                  bytes, element_bytes);
  // The built-in choice gives a chain no fan-out, which makes it the pipeline.
  const bool rooted = collective == Collective::bcast || collective == Collective::reduce;
  if (rooted && choice.algorithm == 2) choice.algorithm = 3;
  return choice;
}

std::optional<Choice> counterpart_of(const Cell& cell, const Choice& choice) {
  const Collective collective = cell.collective;
  const int ranks = cell.shape.ranks;
  if (!contains(tunable_collectives, collective) || ranks < 2) return std::nullopt;
  if (!choice.is_default() && choice.component != Component::tuned) return std::nullopt;
  const Choice real = choice.is_default() ? builtin_counterpart(collective, ranks, cell.bytes,
                                                                facts_of(collective).element_bytes)
                                          : after_fallbacks(collective, choice, ranks, cell.bytes);
  const Algorithm* algorithm = find_algorithm(collective, real.algorithm);
  if (algorithm == nullptr || algorithm->symbol.empty()) return std::nullopt;
  if (algorithm->hazard == Hazard::two_ranks_only && ranks != 2) return std::nullopt;
  // Linear Allgather runs on tuned's Gather, and sparbit is not in the Open MPI beside SimGrid.
  if (collective == Collective::allgather && (real.algorithm == 1 || real.algorithm == 7)) {
    return std::nullopt;
  }
  // Without a limit on requests, linear_sync sends what linear does.
  if (collective == Collective::alltoall && real == Choice::tuned(4)) return Choice::tuned(1);
  return real;
}

Schedule schedule_of(const Cell& cell, const Choice& choice, int max_rounds) {
  Schedule schedule;
  schedule.ranks.resize(cell.shape.ranks);
  const Bytes element = facts_of(cell.collective).element_bytes;
  const Bytes count = std::max<Bytes>(cell.bytes / element, 1);
  for (int rank = 0; rank < cell.shape.ranks; ++rank) {
    ScheduleBuilder out(schedule, rank, element, max_rounds);
    switch (cell.collective) {
      case Collective::allgather:
        write_allgather(out, choice, count);
        break;
      case Collective::allreduce:
        write_allreduce(out, choice, count);
        break;
      case Collective::alltoall:
        write_alltoall(out, choice, count);
        break;
      case Collective::bcast:
        write_bcast(out, choice, count);
        break;
      case Collective::reduce:
        write_reduce(out, choice, count);
        break;
      case Collective::reduce_scatter:
        write_reduce_scatter(out, choice, count);
        break;
      default:
        write_barrier(out, choice);
    }
  }
  return schedule;
}

std::vector<WeightedSchedule> sampled_schedules(const Cell& cell, const Choice& choice,
                                                int max_rounds) {
  std::vector<WeightedSchedule> parts{{schedule_of(cell, choice, max_rounds)}};
  const std::int64_t left_out = parts[0].schedule.rounds - max_rounds;
  if (left_out <= 0) return parts;
  // What the kept rounds add to a shorter schedule, the others add too.
  const int fewer = parts[0].schedule.fills_pipeline ? max_rounds / 2 : 0;
  const double factor = static_cast<double>(left_out) / (max_rounds - fewer);
  parts[0].weight += factor;
  parts.push_back({schedule_of(cell, choice, fewer), -factor});
  return parts;
}

}  // namespace hatmpi
