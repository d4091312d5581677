#include "openmpi/collectives/common.hpp"

namespace hatmpi::coll {
namespace allgather {
namespace {

enum Id {
  linear = 1,
  bruck,
  recursive_doubling,
  ring,
  neighbor,
  two_proc,
  sparbit,
  direct_messaging
};

// Linear is wrong for a resized send type, and ends in a Bcast whose built-in choice can hang on
// mixed datatypes. It has no schedule, because it runs on tuned's Gather.
double linear_cost(const RoundCosts& t, double b, const Choice&) {
  const double n = b * t.ranks;
  return t.binomial_to_root(n, true, false) + builtin_cost_us(t, Collective::bcast, n);
}

double doubling_cost(const RoundCosts& t, double b, const Choice&) {
  return t.copy(b, t.per_node) + doubling(t.size, [&](double d) {
           return t.step(b * std::min(d, t.ranks - d), d, t.per_node);
         });
}

void write_doubling(ScheduleBuilder& out, Bytes count, const Choice&) {
  out.copy(count);
  for (int mask = 1; mask < out.size; mask *= 2)
    out.exchange(out.rank ^ mask, mask * count, out.rank ^ mask, mask * count);
}

bool is_on_no_power_of_two(const Fallback::Call& call) { return !is_power_of_two(call.ranks); }

// Bruck ends by rotating the whole result.
double bruck_cost(const RoundCosts& t, double b, const Choice& choice) {
  const double n = b * t.ranks;
  return doubling_cost(t, b, choice) + (1.5 * t.copy(n, t.per_node) + t.scratch(n));
}

void write_bruck(ScheduleBuilder& out, Bytes count, const Choice&) {
  out.copy(count);
  for (int distance = 1; distance < out.size; distance *= 2) {
    const Bytes part = std::min(distance, out.size - distance) * count;
    out.exchange(out.rank - distance, part, out.rank + distance, part);
  }
  if (out.rank > 0) out.copy((2 * out.size - out.rank) * count);
}

double ring_cost(const RoundCosts& t, double b, const Choice&) {
  return t.copy(b, t.per_node) + (t.ranks - 1) * t.ring_step(b);
}

void write_ring(ScheduleBuilder& out, Bytes count, const Choice&) {
  out.copy(count);
  for ([[maybe_unused]] const auto round : out.rounds(out.size - 1))
    out.exchange(out.rank + 1, count, out.rank - 1, count);
}

double neighbor_cost(const RoundCosts& t, double b, const Choice&) {
  return t.copy(b, t.per_node) + t.ring_step(b) + (t.ranks / 2 - 1) * t.ring_step(2 * b);
}

void write_neighbor(ScheduleBuilder& out, Bytes count, const Choice&) {
  out.copy(count);
  const int partner = out.rank ^ 1;
  const int other = 2 * out.rank - partner;
  out.exchange(partner, count, partner, count);
  // A round is one step with each neighbour, so that a sample holds as many of both.
  const int steps = out.size / 2 - 1;
  for ([[maybe_unused]] const auto round : out.rounds(steps / 2)) {
    for (const int peer : {other, partner}) out.exchange(peer, 2 * count, peer, 2 * count);
  }
  if (steps % 2 != 0) out.exchange(other, 2 * count, other, 2 * count);
}

std::vector<Algorithm> algorithms() {
  return {{.id = linear,
           .name = "linear",
           .symbol = "basic_linear",
           .hazard = Hazard::mixed_types,
           .cost = linear_cost},
          {.id = bruck,
           .name = "bruck",
           .symbol = "bruck",
           .fan = 2,
           .cost = bruck_cost,
           .schedule = write_bruck},
          {.id = recursive_doubling,
           .name = "recursive_doubling",
           .symbol = "recursivedoubling",
           .fallback = {bruck, is_on_no_power_of_two},
           .cost = doubling_cost,
           .schedule = write_doubling},
          {.id = ring, .name = "ring", .symbol = "ring", .cost = ring_cost, .schedule = write_ring},
          {.id = neighbor,
           .name = "neighbor",
           .symbol = "neighborexchange",
           .fallback = {ring, is_on_odd_ranks},
           .cost = neighbor_cost,
           .schedule = write_neighbor},
          {.id = two_proc,
           .name = "two_proc",
           .symbol = "two_procs",
           .hazard = Hazard::two_ranks_only,
           .cost = ring_cost,
           .schedule = write_ring},
          {.id = sparbit,
           .name = "sparbit",
           .symbol = "sparbit",
           .since = openmpi_5,
           .hazard = Hazard::mixed_types,
           .cost = doubling_cost},
          {.id = direct_messaging,
           .name = "direct-messaging",
           .symbol = "direct_messaging",
           .since = openmpi_6}};
}

std::map<int, std::map<Bytes, int>> builtin() {
  return {
      {2, {{0, two_proc}}},
      {3, {{0, recursive_doubling}}},
      {32, {{0, recursive_doubling}, {KiB, neighbor}, {64 * KiB, ring}}},
      {64, {{0, recursive_doubling}, {512, neighbor}, {64 * KiB, ring}}},
      {128,
       {{0, recursive_doubling},
        {512, neighbor},
        {128 * KiB, ring},
        {512 * KiB, neighbor},
        {MiB, ring}}},
      {256,
       {{0, recursive_doubling},
        {32, bruck},
        {128, recursive_doubling},
        {KiB, neighbor},
        {128 * KiB, ring},
        {512 * KiB, neighbor},
        {MiB, ring}}},
      {512, {{0, recursive_doubling}, {64, bruck}, {256, recursive_doubling}, {2 * KiB, neighbor}}},
      {1024,
       {{0, recursive_doubling},
        {4, bruck},
        {8, recursive_doubling},
        {16, bruck},
        {32, recursive_doubling},
        {256, bruck},
        {512, recursive_doubling},
        {4 * KiB, neighbor}}},
      {2048,
       {{0, bruck},
        {32, recursive_doubling},
        {128, bruck},
        {512, recursive_doubling},
        {4 * KiB, neighbor}}},
      {4096,
       {{0, recursive_doubling},
        {2, bruck},
        {8, recursive_doubling},
        {16, bruck},
        {512, recursive_doubling},
        {4 * KiB, neighbor}}},
  };
}

}  // namespace
}  // namespace allgather

CollectiveFacts allgather_facts() {
  return {.tuning_order = 5,
          .size_key = SizeKey::bytes_times_ranks,
          .keyed_by_ignored_arguments = true,
          // Open MPI calls it to split a communicator, and programs very often call it in place.
          .ruling = Ruling::none,
          .han_since = oldest_openmpi,
          .han_needs_even_nodes = true,
          .algorithms = allgather::algorithms(),
          .builtin = allgather::builtin()};
}

}  // namespace hatmpi::coll
