#include "openmpi/collectives/common.hpp"

namespace hatmpi::coll {
namespace reduce_scatter {
namespace {

enum Id { non_overlapping = 1, recursive_halving, ring, butterfly };

double nonoverlapping_cost(const RoundCosts& t, double n, const Choice&) {
  return builtin_cost_us(t, Collective::reduce, n) + t.star(n / t.ranks, false);
}

void write_nonoverlapping(ScheduleBuilder& out, Bytes count, const Choice&) {
  write_builtin_schedule(out, Collective::reduce, count);
  for (int rank = 1; rank < out.size && share_of(count, out.size, rank) > 0; ++rank) {
    if (out.rank == 0) out.send(rank, share_of(count, out.size, rank));
    if (out.rank == rank) out.receive(0, share_of(count, out.size, rank));
  }
}

// The part of the result that belongs to a range of seats.
Bytes result_of(const ScheduleBuilder& out, const Folding& fold, Bytes count, int seat, int seats) {
  const auto before = [&](Bytes rank) {
    return rank * (count / out.size) + std::min(rank, count % out.size);
  };
  return before(fold.first_at(seat + seats)) - before(fold.first_at(seat));
}

double folding_cost(const RoundCosts& t, double n) {
  return t.copy(n, t.per_node) + 1.5 * t.scratch(n) + t.fold(n) + t.fold(n / t.ranks);
}

// Recursive halving sends the largest piece the farthest.
double halving_cost(const RoundCosts& t, double n, const Choice&) {
  return folding_cost(t, n) + doubling(t.power_of_two, [&](double d) {
           const double piece = n * d / t.power_of_two;
           return t.step(piece, d, t.per_node) + t.reduce(piece, t.per_node);
         });
}

void write_halving(ScheduleBuilder& out, Bytes count, const Choice&) {
  out.copy(count);
  const Folding fold(out, 1);
  fold_in(out, fold, count);
  for (int mask = fold.players / 2; mask > 0 && !fold.sits_out; mask /= 2) {
    const int other = fold.seat ^ mask;
    const Bytes sent = result_of(out, fold, count, other / mask * mask, mask);
    const Bytes kept = result_of(out, fold, count, fold.seat / mask * mask, mask);
    if (sent > 0) out.start_send(fold.rank_at(other), sent);
    if (kept > 0) out.start_receive(fold.rank_at(other), kept);
    out.wait();
    out.reduce(kept);
  }
  if (const Bytes share = share_of(count, out.size, out.rank & ~1); share > 0)
    fold_out(out, fold, share);
}

double ring_cost(const RoundCosts& t, double n, const Choice&) {
  const double block = n / t.ranks;
  return t.copy(n, t.per_node) + t.scratch(n) + t.reduce(n - block, t.per_node) +
         (t.ranks - 1) * t.ring_step(block);
}

void write_ring(ScheduleBuilder& out, Bytes count, const Choice&) {
  const auto share = [&](std::int64_t rank) { return share_of(count, out.size, out.wrap(rank)); };
  out.copy(count);
  for (const auto step : out.rounds(out.size - 1)) {
    out.exchange(out.rank + 1, share(out.rank - 1 - step), out.rank - 1,
                 share(out.rank - 2 - step));
    out.reduce(share(out.rank - 2 - step));
  }
}

double butterfly_cost(const RoundCosts& t, double n, const Choice&) {
  return folding_cost(t, n) + t.recursive_halving(n) + t.step(n / t.ranks, t.ranks / 2, t.per_node);
}

// Halving with the nearest rank first leaves each result at the seat with its bits reversed.
void write_butterfly(ScheduleBuilder& out, Bytes count, const Choice&) {
  out.copy(count);
  const Folding fold(out, 1);
  fold_in(out, fold, count);
  int mirror = 0;
  for (int mask = 1, seats = fold.players / 2; seats > 0; mask *= 2, seats /= 2) {
    if ((fold.seat & mask) != 0) mirror += seats;
    if (fold.sits_out) continue;
    swap_and_reduce(out, fold.rank_at(fold.seat ^ mask),
                    result_of(out, fold, count, mirror ^ seats, seats),
                    result_of(out, fold, count, mirror, seats));
  }
  const auto share = [&](int rank) { return share_of(count, out.size, rank); };
  const int peer = fold.rank_at(mirror);
  if (fold.sits_out) return out.receive(peer, share(out.rank));
  if (mirror < fold.pairs) out.send(peer - 1, share(peer - 1));
  if (peer != out.rank) out.exchange(peer, share(peer), peer, share(out.rank));
}

std::vector<Algorithm> algorithms() {
  return {{.id = non_overlapping,
           .name = "non-overlapping",
           .symbol = "nonoverlapping",
           .hazard = Hazard::in_place,
           .is_layered = true,
           .cost = nonoverlapping_cost,
           .schedule = write_nonoverlapping},
          {.id = recursive_halving,
           .name = "recursive_halving",
           .symbol = "basic_recursivehalving",
           .hazard = Hazard::non_commutative,
           .cost = halving_cost,
           .schedule = write_halving},
          {.id = ring,
           .name = "ring",
           .symbol = "ring",
           .hazard = Hazard::non_commutative,
           .cost = ring_cost,
           .schedule = write_ring},
          {.id = butterfly,
           .name = "butterfly",
           .symbol = "butterfly",
           .cost = butterfly_cost,
           .schedule = write_butterfly}};
}

std::map<int, std::map<Bytes, int>> builtin() {
  return {
      {2, {{0, ring}, {64 * KiB, butterfly}, {128 * KiB, ring}}},
      {4, {{0, non_overlapping}, {8, recursive_halving}, {256 * KiB, ring}}},
      {8, {{0, recursive_halving}, {256 * KiB, ring}}},
      {32,
       {{0, non_overlapping}, {64, recursive_halving}, {2 * KiB, butterfly}, {512 * KiB, ring}}},
      {64,
       {{0, non_overlapping},
        {256, recursive_halving},
        {512, butterfly},
        {2 * KiB, recursive_halving},
        {4 * KiB, butterfly}}},
      {128, {{0, non_overlapping}, {256, recursive_halving}, {512, butterfly}}},
      {256, {{0, non_overlapping}, {256, recursive_halving}, {KiB, butterfly}}},
      {512,
       {{0, non_overlapping},
        {512, recursive_halving},
        {2 * KiB, butterfly},
        {8 * KiB, recursive_halving},
        {16 * KiB, butterfly}}},
      {1024,
       {{0, non_overlapping},
        {512, recursive_halving},
        {4 * KiB, butterfly},
        {16 * KiB, recursive_halving},
        {32 * KiB, butterfly}}},
      {2048, {{0, non_overlapping}, {512, recursive_halving}, {4 * KiB, butterfly}}},
      {4096, {{0, non_overlapping}, {KiB, recursive_halving}, {8 * KiB, butterfly}}},
  };
}

}  // namespace
}  // namespace reduce_scatter

CollectiveFacts reduce_scatter_facts() {
  return {.tuning_order = 6,
          .element_bytes = 4,
          // Its ranks may get different shares, so UCC has no one size for it.
          .ucc_takes_ranges = false,
          .algorithms = reduce_scatter::algorithms(),
          .builtin = reduce_scatter::builtin()};
}

}  // namespace hatmpi::coll
