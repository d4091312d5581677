// Alltoall, Allgather and Barrier. Algorithm numbers are those of catalog/collectives.cpp.
#include <bit>

#include "simulate/schedule_builder.hpp"

namespace hatmpi {
namespace {

void write_bruck_alltoall(ScheduleBuilder& out, Bytes count) {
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

void write_doubling_barrier(ScheduleBuilder& out) {
  const int players = static_cast<int>(std::bit_floor(static_cast<unsigned>(out.size)));
  if (out.rank >= players) return out.exchange(out.rank - players, 0, out.rank - players, 0);
  const bool has_guest = out.rank + players < out.size;
  if (has_guest) out.receive(out.rank + players, 0);
  for (int mask = 1; mask < players; mask *= 2)
    out.exchange(out.rank ^ mask, 0, out.rank ^ mask, 0);
  if (has_guest) out.send(out.rank + players, 0);
}

// Up to rank 0 and down again. With a radix of the communicator's size, the tree is flat.
void write_tree_barrier(ScheduleBuilder& out, int radix) {
  std::vector<int> children;
  int span = 1;
  for (; span < out.size && out.rank % (span * radix) == 0; span *= radix) {
    for (int i = 1; i < radix && out.rank + i * span < out.size; ++i)
      children.push_back(out.rank + i * span);
  }
  for (const int child : children) out.receive(child, 0);
  const int parent = out.rank > 0 ? out.rank - out.rank % (span * radix) : 0;
  if (out.rank > 0) out.exchange(parent, 0, parent, 0);
  if (radix == 2) std::reverse(children.begin(), children.end());
  for (const int child : children) out.send(child, 0);
}

}  // namespace

void write_alltoall(ScheduleBuilder& out, const Choice& choice, Bytes count) {
  if (choice.algorithm == 3) return write_bruck_alltoall(out, count);
  out.copy(count);
  const int window = choice.algorithm == 2 ? 1 : choice.algorithm == 4 ? choice.max_requests : 0;
  int started = 0;
  for (const auto round : out.rounds(out.size - 1)) {
    // The linear algorithms send downwards.
    const auto distance = static_cast<int>(choice.algorithm == 2 ? round + 1 : -round - 1);
    out.start_send(out.rank + distance, count);
    out.start_receive(out.rank - distance, count);
    if (window > 0 && ++started % window == 0) out.wait();
  }
  out.wait();
}

void write_allgather(ScheduleBuilder& out, const Choice& choice, Bytes count) {
  out.copy(count);
  if (choice.algorithm == 2) {
    for (int distance = 1; distance < out.size; distance *= 2) {
      const Bytes part = std::min(distance, out.size - distance) * count;
      out.exchange(out.rank - distance, part, out.rank + distance, part);
    }
    if (out.rank > 0) out.copy((2 * out.size - out.rank) * count);
  } else if (choice.algorithm == 3) {
    for (int mask = 1; mask < out.size; mask *= 2) {
      out.exchange(out.rank ^ mask, mask * count, out.rank ^ mask, mask * count);
    }
  } else if (choice.algorithm == 5) {
    const int partner = out.rank ^ 1;
    const int other = 2 * out.rank - partner;
    out.exchange(partner, count, partner, count);
    // A round is one step with each neighbour, so that a sample holds as many of both.
    const int steps = out.size / 2 - 1;
    for ([[maybe_unused]] const auto round : out.rounds(steps / 2)) {
      for (const int peer : {other, partner}) out.exchange(peer, 2 * count, peer, 2 * count);
    }
    if (steps % 2 != 0) out.exchange(other, 2 * count, other, 2 * count);
  } else {
    for ([[maybe_unused]] const auto round : out.rounds(out.size - 1)) {
      out.exchange(out.rank + 1, count, out.rank - 1, count);
    }
  }
}

void write_barrier(ScheduleBuilder& out, const Choice& choice) {
  if (choice.algorithm == 1) return write_tree_barrier(out, out.size);
  if (choice.algorithm == 6) return write_tree_barrier(out, 2);
  if (choice.algorithm == 3) return write_doubling_barrier(out);
  for (int lap = 0; lap < 2 && choice.algorithm == 2; ++lap) {
    if (out.rank > 0) out.receive(out.rank - 1, 0);
    out.send(out.rank + 1, 0);
    if (out.rank == 0) out.receive(out.rank - 1, 0);
  }
  for (int distance = 1; distance < out.size && choice.algorithm != 2; distance *= 2) {
    out.exchange(out.rank + distance, 0, out.rank - distance, 0);
  }
}

}  // namespace hatmpi
