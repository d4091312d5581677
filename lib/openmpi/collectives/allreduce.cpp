#include "openmpi/collectives/common.hpp"

namespace hatmpi::coll {
namespace allreduce {
namespace {

enum Id {
  basic_linear = 1,
  nonoverlapping,
  recursive_doubling,
  ring,
  segmented_ring,
  rabenseifner,
  allgather_reduce
};

double linear_cost(const RoundCosts& t, double n, const Choice&) {
  return cost_us(t, Collective::reduce, Choice::tuned(Collective::reduce, "linear"),
                 static_cast<Bytes>(n)) +
         t.star(n, false);
}

void write_linear(ScheduleBuilder& out, Bytes count, const Choice&) {
  write_schedule(out, Collective::reduce, Choice::tuned(Collective::reduce, "linear"), count);
  write_schedule(out, Collective::bcast, Choice::tuned(Collective::bcast, "basic_linear"), count);
}

double nonoverlapping_cost(const RoundCosts& t, double n, const Choice&) {
  return builtin_cost_us(t, Collective::reduce, n) + builtin_cost_us(t, Collective::bcast, n);
}

void write_nonoverlapping(ScheduleBuilder& out, Bytes count, const Choice&) {
  write_builtin_schedule(out, Collective::reduce, count);
  write_builtin_schedule(out, Collective::bcast, count);
}

double doubling_cost(const RoundCosts& t, double n, const Choice&) {
  const double k = t.per_node;
  const double folded = t.size == t.power_of_two ? 0 : 1;
  return t.copy(n, k) + t.scratch(n) + 2 * t.fold(n) + folded * t.reduce(n, k) +
         doubling(t.power_of_two, [&](double d) { return t.step(n, d, k) + t.reduce(n, k); });
}

void write_doubling(ScheduleBuilder& out, Bytes count, const Choice&) {
  out.copy(count);
  const Folding fold(out, 1);
  fold_in(out, fold, count);
  for (int mask = 1; mask < fold.players && !fold.sits_out; mask *= 2) {
    swap_and_reduce(out, fold.rank_at(fold.seat ^ mask), count, count);
  }
  fold_out(out, fold, count);
}

double ring_cost(const RoundCosts& t, double n, const Choice& choice) {
  const double phases = std::max(std::floor(n / (t.ranks * segment_of(choice, n))), 1.0);
  const double block = n / t.ranks;
  return t.copy(n, t.per_node) + t.scratch(block) + t.reduce(n - block, t.per_node) +
         (t.ranks - 1) * (phases * t.ring_step(block / phases) + t.ring_step(block));
}

// Each phase reduces a part of every block around the ring; then whole blocks go round.
void write_ring(ScheduleBuilder& out, Bytes count, const Choice& choice) {
  out.copy(count);
  const Bytes lap = choice[Parameter::segment_bytes] / out.element * out.size;
  const bool one_more = lap > 0 && count % lap >= out.size && count % lap > lap / 2;
  const Bytes phases = lap > 0 ? count / lap + (one_more ? 1 : 0) : 1;
  for (const auto round : out.rounds((phases + 1) * (out.size - 1))) {
    const Bytes phase = round / (out.size - 1);
    const bool reducing = phase < phases;
    const auto sent_by = [&](int rank) {
      const Bytes block =
          share_of(count, out.size, out.wrap(rank - round % (out.size - 1) + (reducing ? 0 : 1)));
      return reducing ? share_of(block, phases, phase) : block;
    };
    out.exchange(out.rank + 1, sent_by(out.rank), out.rank - 1, sent_by(out.rank - 1));
    if (reducing) out.reduce(sent_by(out.rank - 1));
  }
}

bool has_no_segment_per_rank(const Fallback::Call& call) {
  const Bytes segment = call.choice[Parameter::segment_bytes];
  return segment == 0 || call.bytes < call.ranks * segment;
}

double rabenseifner_cost(const RoundCosts& t, double n, const Choice&) {
  const double folded = t.size == t.power_of_two ? 0 : 1;
  return t.copy(n, t.per_node) + t.scratch(n) + t.recursive_halving(n) + t.doubling_allgather(n) +
         2 * t.fold(n / 2) + t.fold(n) + folded * t.reduce(n / 2, t.per_node);
}

void write_rabenseifner_to_all(ScheduleBuilder& out, Bytes count, const Choice&) {
  out.copy(count);
  write_rabenseifner(out, count, true);
}

std::vector<Algorithm> algorithms() {
  return {{.id = basic_linear,
           .name = "basic_linear",
           .symbol = "basic_linear",
           .cost = linear_cost,
           .schedule = write_linear},
          {.id = nonoverlapping,
           .name = "nonoverlapping",
           .symbol = "nonoverlapping",
           .is_layered = true,
           .cost = nonoverlapping_cost,
           .schedule = write_nonoverlapping},
          {.id = recursive_doubling,
           .name = "recursive_doubling",
           .symbol = "recursivedoubling",
           .cost = doubling_cost,
           .schedule = write_doubling},
          {.id = ring,
           .name = "ring",
           .symbol = "ring",
           .hazard = Hazard::non_commutative,
           .fallback = {recursive_doubling, has_fewer_elements_than_ranks},
           .cost = ring_cost,
           .schedule = write_ring},
          {.id = segmented_ring,
           .name = "segmented_ring",
           .symbol = "ring_segmented",
           .hazard = Hazard::non_commutative,
           .parameters = {{Parameter::segment_bytes, {small_segment, large_segment}}},
           .fallback = {ring, has_no_segment_per_rank},
           .variant_of = ring,
           .cost = ring_cost,
           .schedule = write_ring},
          {.id = rabenseifner,
           .name = "rabenseifner",
           .symbol = "redscat_allgather",
           .fallback = {basic_linear, has_too_few_elements_to_halve},
           .cost = rabenseifner_cost,
           .schedule = write_rabenseifner_to_all},
          {.id = allgather_reduce,
           .name = "allgather_reduce",
           .symbol = "allgather_reduce",
           .since = openmpi_6,
           .hazard = Hazard::non_commutative,
           .is_layered = true,
           .gathers_all_vectors = true}};
}

std::map<int, std::map<Bytes, int>> builtin() {
  return {
      {2,
       {{0, ring},
        {8, recursive_doubling},
        {4 * KiB, ring},
        {8 * KiB, recursive_doubling},
        {16 * KiB, ring},
        {64 * KiB, segmented_ring},
        {256 * KiB, rabenseifner}}},
      {4, {{0, ring}, {16, recursive_doubling}, {8 * KiB, rabenseifner}}},
      {8, {{0, recursive_doubling}, {8 * KiB, rabenseifner}}},
      {16, {{0, segmented_ring}, {64, recursive_doubling}, {4 * KiB, rabenseifner}}},
      {32, {{0, segmented_ring}, {128, rabenseifner}}},
      {64, {{0, recursive_doubling}, {256 * KiB, rabenseifner}}},
      {128, {{0, nonoverlapping}, {128 * KiB, recursive_doubling}, {256 * KiB, rabenseifner}}},
      {256, {{0, nonoverlapping}, {4 * KiB, rabenseifner}}},
      {512, {{0, nonoverlapping}, {2 * KiB, recursive_doubling}, {16 * KiB, rabenseifner}}},
      {2048,
       {{0, nonoverlapping},
        {2 * KiB, segmented_ring},
        {4 * KiB, recursive_doubling},
        {16 * KiB, rabenseifner}}},
      {4096,
       {{0, nonoverlapping},
        {2 * KiB, segmented_ring},
        {16 * KiB, recursive_doubling},
        {32 * KiB, rabenseifner}}},
  };
}

}  // namespace
}  // namespace allreduce

CollectiveFacts allreduce_facts() {
  return {.tuning_order = 1,
          .tuned_by_default = true,
          .element_bytes = 4,
          .han_since = oldest_openmpi,
          .han_cost = han::allreduce_cost,
          .ucc_hazard = Hazard::none,
          .algorithms = allreduce::algorithms(),
          .builtin = allreduce::builtin()};
}

}  // namespace hatmpi::coll
