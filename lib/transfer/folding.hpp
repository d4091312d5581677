#pragma once

#include <algorithm>
#include "transfer/schedule.hpp"

// Reductions that need a power of two of ranks.
namespace hatmpi {

// The first ranks pair up, and one of each pair sits out, so that a power of two remains.
struct Folding {
  Folding(const ScheduleBuilder& out, int staying_parity)
      : players(power_of_two_at_most(out.size)),
        pairs(out.size - players),
        parity(staying_parity),
        paired(out.rank < 2 * pairs),
        sits_out(paired && out.rank % 2 != parity),
        seat(paired ? out.rank / 2 : out.rank - pairs) {}

  int rank_at(int other_seat) const {
    return other_seat < pairs ? 2 * other_seat + parity : other_seat + pairs;
  }
  // The lowest rank that the seat speaks for.
  int first_at(int other_seat) const { return other_seat + std::min(other_seat, pairs); }

  int players, pairs, parity;
  bool paired, sits_out;
  int seat;
};

void fold_in(ScheduleBuilder& out, const Folding& fold, Bytes count);
void fold_out(ScheduleBuilder& out, const Folding& fold, Bytes count);
void swap_and_reduce(ScheduleBuilder& out, int peer, Bytes sent, Bytes kept);
// A halving reduction, and then a doubling that brings the result to rank 0 or to all.
void write_rabenseifner(ScheduleBuilder& out, Bytes count, bool to_all);

}  // namespace hatmpi
