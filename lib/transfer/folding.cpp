#include "transfer/folding.hpp"

namespace hatmpi {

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

}  // namespace hatmpi
