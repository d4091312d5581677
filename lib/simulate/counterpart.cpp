#include "simulate/counterpart.hpp"

#include "openmpi/algorithm_schedule.hpp"

namespace hatmpi {

std::optional<Choice> counterpart_of(const Cell& cell, const Choice& choice) {
  const Collective collective = cell.collective;
  const int ranks = cell.shape.ranks;
  if (!is_tunable(collective) || ranks < 2) return std::nullopt;
  if (!choice.is_default() && choice.component != Component::tuned) return std::nullopt;
  const Choice real = choice.is_default() ? builtin_counterpart(collective, ranks, cell.bytes,
                                                                facts_of(collective).element_bytes)
                                          : after_fallbacks(collective, choice, ranks, cell.bytes);
  const Algorithm* algorithm = find_algorithm(collective, real.algorithm);
  if (algorithm == nullptr || algorithm->schedule == nullptr) return std::nullopt;
  if (algorithm->hazard == Hazard::two_ranks_only && ranks != 2) return std::nullopt;
  // With its parameters unset, a variant sends what its original does.
  if (algorithm->variant_of && !real.has_parameters()) return Choice::tuned(*algorithm->variant_of);
  return real;
}

Schedule schedule_of(const Cell& cell, const Choice& choice, int max_rounds) {
  Schedule schedule;
  schedule.ranks.resize(cell.shape.ranks);
  const Bytes element = facts_of(cell.collective).element_bytes;
  const Bytes count = std::max<Bytes>(cell.bytes / element, 1);
  for (int rank = 0; rank < cell.shape.ranks; ++rank) {
    ScheduleBuilder out(schedule, rank, element, max_rounds);
    write_schedule(out, cell.collective, choice, count);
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
