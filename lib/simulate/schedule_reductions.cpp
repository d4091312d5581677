// Allreduce, Reduce and Reduce_scatter. Algorithm numbers are those of catalog/collectives.cpp.
#include <bit>

#include "simulate/schedule_builder.hpp"

namespace hatmpi {
namespace {

// The first ranks pair up, and one of each pair sits out, so that a power of two remains.
struct Folding {
  Folding(const ScheduleBuilder& out, int staying_parity)
      : players(static_cast<int>(std::bit_floor(static_cast<unsigned>(out.size)))),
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

void fold_in(ScheduleBuilder& out, const Folding& fold, Bytes count) {
  if (fold.sits_out) {
    out.send(out.rank ^ 1, count);
  } else if (fold.paired) {
    out.receive(out.rank ^ 1, count);
    out.reduce(count);
  }
}

void fold_out(ScheduleBuilder& out, const Folding& fold, Bytes count) {
  if (fold.sits_out)
    out.receive(out.rank ^ 1, count);
  else if (fold.paired)
    out.send(out.rank ^ 1, count);
}

void swap_and_reduce(ScheduleBuilder& out, int peer, Bytes sent, Bytes kept) {
  out.exchange(peer, sent, peer, kept);
  out.reduce(kept);
}

void write_recursive_doubling(ScheduleBuilder& out, Bytes count) {
  const Folding fold(out, 1);
  fold_in(out, fold, count);
  for (int mask = 1; mask < fold.players && !fold.sits_out; mask *= 2) {
    swap_and_reduce(out, fold.rank_at(fold.seat ^ mask), count, count);
  }
  fold_out(out, fold, count);
}

void write_rabenseifner(ScheduleBuilder& out, Bytes count, bool to_all) {
  const Folding fold(out, 0);
  const Bytes left = count / 2;
  if (fold.sits_out) {
    swap_and_reduce(out, out.rank - 1, left, count - left);
    out.send(out.rank - 1, count - left);
  } else if (fold.paired) {
    swap_and_reduce(out, out.rank + 1, count - left, left);
    out.receive(out.rank + 1, count - left);
  }
  struct Halving {
    int peer;
    Bytes sent, kept;
  };
  std::vector<Halving> steps;
  for (int mask = 1; mask < fold.players && !fold.sits_out; mask *= 2) {
    const int peer = fold.rank_at(fold.seat ^ mask);
    const Bytes window = steps.empty() ? count : steps.back().kept;
    const Bytes kept = out.rank < peer ? window / 2 : window - window / 2;
    swap_and_reduce(out, peer, window - kept, kept);
    steps.push_back({peer, window - kept, kept});
  }
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (to_all)
      out.exchange(step->peer, step->kept, step->peer, step->sent);
    else if (out.rank < step->peer)
      out.receive(step->peer, step->sent);
    else
      return out.send(step->peer, step->kept);
  }
  if (to_all) fold_out(out, fold, count);
}

// Each phase reduces a part of every block around the ring; then whole blocks go round.
void write_allreduce_ring(ScheduleBuilder& out, Bytes count, Bytes segment) {
  const Bytes lap = segment * out.size;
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

// The part of the result that belongs to a range of seats.
Bytes result_of(const ScheduleBuilder& out, const Folding& fold, Bytes count, int seat, int seats) {
  const auto before = [&](Bytes rank) {
    return rank * (count / out.size) + std::min(rank, count % out.size);
  };
  return before(fold.first_at(seat + seats)) - before(fold.first_at(seat));
}

void write_recursive_halving(ScheduleBuilder& out, Bytes count) {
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

// Halving with the nearest rank first leaves each result at the seat with its bits reversed.
void write_butterfly(ScheduleBuilder& out, Bytes count) {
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

void write_builtin_reduce(ScheduleBuilder& out, Bytes count) {
  write_reduce(out,
               builtin_counterpart(Collective::reduce, out.size, count * out.element, out.element),
               count);
}

}  // namespace

void write_reduce(ScheduleBuilder& out, const Choice& choice, Bytes count) {
  if (choice.algorithm != 7) return write_tree_reduce(out, choice, count);
  out.copy(count);
  write_rabenseifner(out, count, false);
}

void write_allreduce(ScheduleBuilder& out, const Choice& choice, Bytes count) {
  if (choice.algorithm == 1) {
    write_reduce(out, Choice::tuned(1), count);
    return write_bcast(out, Choice::tuned(1), count);
  }
  if (choice.algorithm == 2) {
    write_builtin_reduce(out, count);
    return write_bcast(
        out, builtin_counterpart(Collective::bcast, out.size, count * out.element, out.element),
        count);
  }
  out.copy(count);
  if (choice.algorithm == 3) return write_recursive_doubling(out, count);
  if (choice.algorithm == 6) return write_rabenseifner(out, count, true);
  write_allreduce_ring(out, count, choice.segment_bytes / out.element);
}

void write_reduce_scatter(ScheduleBuilder& out, const Choice& choice, Bytes count) {
  const auto share = [&](std::int64_t rank) { return share_of(count, out.size, out.wrap(rank)); };
  if (choice.algorithm == 1) {
    write_builtin_reduce(out, count);
    for (int rank = 1; rank < out.size && share(rank) > 0; ++rank) {
      if (out.rank == 0) out.send(rank, share(rank));
      if (out.rank == rank) out.receive(0, share(rank));
    }
    return;
  }
  out.copy(count);
  if (choice.algorithm == 2) return write_recursive_halving(out, count);
  if (choice.algorithm == 4) return write_butterfly(out, count);
  for (const auto step : out.rounds(out.size - 1)) {
    out.exchange(out.rank + 1, share(out.rank - 1 - step), out.rank - 1,
                 share(out.rank - 2 - step));
    out.reduce(share(out.rank - 2 - step));
  }
}

}  // namespace hatmpi
