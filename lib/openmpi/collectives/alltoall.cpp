#include "openmpi/collectives/common.hpp"

namespace hatmpi::coll {
namespace alltoall {
namespace {

enum Id { linear = 1, pairwise, modified_bruck, linear_sync, two_proc };

// Summed over all of a rank's peers.
struct PeerCosts {
  PeerCosts(const RoundCosts& t, double b)
      : wire((t.ranks - t.per_node) * t.over_adapter(b, t.per_node)),
        local((t.per_node - 1) * t.through_memory(b, t.per_node)),
        delays((t.ranks - t.per_node) * t.network_delay(b) + (t.per_node - 1) * t.memory_delay(b)),
        own(t.copy(b, t.per_node)) {}

  double wire, local, delays, own;
};

// Each rank sends `direction` times 1, 2, ... ranks away, and waits after every `window` peers.
void write_to_each_peer(ScheduleBuilder& out, Bytes count, int direction, int window) {
  out.copy(count);
  out.sends_at_once_to(window > 0 ? window : out.size - 1);
  int started = 0;
  for (const auto round :
       window > 0 ? out.rounds_in_step(out.size - 1) : out.rounds(out.size - 1)) {
    const int distance = direction * static_cast<int>(round + 1);
    out.start_send(out.rank + distance, count);
    out.start_receive(out.rank - distance, count);
    if (window > 0 && ++started % window == 0) out.wait();
  }
  out.wait();
}

double linear_cost(const RoundCosts& t, double b, const Choice& choice) {
  const PeerCosts peers(t, b);
  const int limit = choice[Parameter::max_requests];
  const double in_flight = limit > 0 ? limit : t.ranks - 1;
  const double posting =
      (t.ranks - 1) * (t[Constant::send_overhead] * (t.is_rendezvous(b) ? 3 : 2) +
                       in_flight * t[Constant::matching]);
  // Flows to many nodes at once also collide in the switches, once a node can fill its link.
  const double reached = std::clamp(in_flight, 1.0, t.nodes);
  const double crowding = 1 +
                          t[Constant::incast] * std::log2(std::max(in_flight * t.per_node, 1.0)) +
                          t[Constant::congestion] * std::log2(reached) * t.saturation();
  return peers.own + peers.delays / in_flight +
         std::hypot(posting + peers.local, peers.wire * crowding);
}

void write_linear(ScheduleBuilder& out, Bytes count, const Choice& choice) {
  write_to_each_peer(out, count, -1, choice[Parameter::max_requests]);
}

// A lock-step round waits for its slowest pair.
double pairwise_cost(const RoundCosts& t, double b, const Choice&) {
  const PeerCosts peers(t, b);
  return peers.own +
         t.in_turns(peers.local + peers.delays, peers.wire) * (1 + t[Constant::lockstep]);
}

void write_pairwise(ScheduleBuilder& out, Bytes count, const Choice&) {
  write_to_each_peer(out, count, 1, 1);
}

double bruck_cost(const RoundCosts& t, double b, const Choice&) {
  const double k = t.per_node;
  const double half = t.ranks / 2;
  const double packing = 2 * t.copy(b * half, k) + half * t[Constant::block_overhead];
  return 2 * t.copy(b * t.ranks, k) + t.scratch(b * t.ranks) +
         doubling(t.size, [&](double d) { return t.step(b * half, d, k) + packing; });
}

void write_bruck(ScheduleBuilder& out, Bytes count, const Choice&) {
  out.copy(count * out.size);
  for (int distance = 1; distance < out.size; distance *= 2) {
    // The blocks whose index has this bit set.
    const int blocks =
        out.size / (2 * distance) * distance + std::max(out.size % (2 * distance) - distance, 0);
    out.copy(blocks * count);
    out.exchange(out.rank + distance, blocks * count, out.rank - distance, blocks * count);
    out.copy(blocks * count);
  }
  out.copy(count * out.size);
}

std::vector<Algorithm> algorithms() {
  return {{.id = linear,
           .name = "linear",
           .symbol = "basic_linear",
           .uses_isend = true,
           .cost = linear_cost,
           .schedule = write_linear},
          {.id = pairwise,
           .name = "pairwise",
           .symbol = "pairwise",
           .cost = pairwise_cost,
           .schedule = write_pairwise},
          {.id = modified_bruck,
           .name = "modified_bruck",
           .symbol = "bruck",
           .hazard = Hazard::gapped_types,
           .mended_in = openmpi_5,
           .copies_through_the_host = true,
           .cost = bruck_cost,
           .schedule = write_bruck},
          {.id = linear_sync,
           .name = "linear_sync",
           .symbol = "linear_sync",
           .parameters = {{Parameter::max_requests, {0, 2, 8, 32}}},
           .variant_of = linear,
           .uses_isend = true,
           .cost = linear_cost,
           .schedule = write_linear},
          {.id = two_proc,
           .name = "two_proc",
           .symbol = "two_procs",
           .hazard = Hazard::two_ranks_only,
           .cost = pairwise_cost,
           .schedule = write_linear}};
}

std::map<int, std::map<Bytes, int>> builtin() {
  return {
      {2,
       {{0, pairwise},
        {2, two_proc},
        {4, pairwise},
        {16, two_proc},
        {64, pairwise},
        {256, two_proc},
        {4 * KiB, pairwise},
        {32 * KiB, linear_sync},
        {256 * KiB, two_proc},
        {MiB, pairwise}}},
      {3,
       {{0, linear_sync},
        {8 * KiB, linear},
        {16 * KiB, linear_sync},
        {64 * KiB, linear},
        {512 * KiB, pairwise},
        {MiB, linear}}},
      {8, {{0, linear_sync}, {256 * KiB, linear}}},
      {16,
       {{0, linear_sync},
        {4, modified_bruck},
        {512, linear_sync},
        {8 * KiB, linear},
        {32 * KiB, linear_sync},
        {256 * KiB, linear},
        {512 * KiB, linear_sync}}},
      {32, {{0, modified_bruck}, {512, linear}, {512 * KiB, linear_sync}}},
      {64,
       {{0, modified_bruck},
        {KiB, linear},
        {2 * KiB, linear_sync},
        {4 * KiB, linear},
        {256 * KiB, pairwise}}},
      {128, {{0, modified_bruck}, {KiB, linear_sync}, {2 * KiB, linear}, {256 * KiB, pairwise}}},
      {256, {{0, modified_bruck}, {KiB, linear_sync}, {8 * KiB, linear}, {32 * KiB, pairwise}}},
      {512,
       {{0, modified_bruck},
        {512, linear_sync},
        {8 * KiB, linear},
        {16 * KiB, linear_sync},
        {128 * KiB, linear},
        {256 * KiB, pairwise}}},
      {1024,
       {{0, modified_bruck},
        {512, linear_sync},
        {KiB, linear},
        {2 * KiB, linear_sync},
        {16 * KiB, linear},
        {256 * KiB, linear_sync}}},
      {2048,
       {{0, modified_bruck},
        {KiB, linear_sync},
        {4 * KiB, linear},
        {8 * KiB, linear_sync},
        {128 * KiB, linear}}},
      {4096,
       {{0, modified_bruck},
        {2 * KiB, linear_sync},
        {8 * KiB, linear},
        {16 * KiB, linear_sync},
        {32 * KiB, linear},
        {64 * KiB, linear_sync}}},
  };
}

}  // namespace
}  // namespace alltoall

CollectiveFacts alltoall_facts() {
  return {.tuning_order = 2,
          .tuned_by_default = true,
          .size_key = SizeKey::bytes_times_ranks,
          .rules_read_ignored_type = true,
          .han_since = openmpi_6,
          .han_needs_even_nodes = true,
          .han_needs_xpmem = true,
          .is_bound_by_the_adapter = true,
          .algorithms = alltoall::algorithms(),
          .builtin = alltoall::builtin()};
}

}  // namespace hatmpi::coll
