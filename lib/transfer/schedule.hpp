#pragma once

#include <numeric>
#include <vector>
#include "support/units.hpp"
#include "transfer/shape.hpp"

// The messages that each rank of a collective call sends, with root 0.
namespace hatmpi {

struct Instruction {
  // Sends and receives only start; `wait` completes all that were started.
  enum class Kind : char { send, receive, wait, reduce, copy };
  Kind kind{};
  int peer = 0;
  Bytes bytes = 0;
};

struct Schedule {
  std::vector<std::vector<Instruction>> ranks;
  // The rounds of its one long, regular phase, such as the steps of a ring, whether kept or not.
  std::int64_t rounds = 0;
  // The first round takes longer than the others.
  bool fills_pipeline = false;
  // To how many peers every rank sends at the same time, when no rounds are left out.
  int peers_at_once = 1;
};

// Writes one rank's part of a schedule. Sizes are counted in elements.
class ScheduleBuilder {
 public:
  ScheduleBuilder(Schedule& schedule, int own_rank, Bytes element_bytes, int max_rounds)
      : rank(own_rank),
        size(static_cast<int>(schedule.ranks.size())),
        element(element_bytes),
        schedule_(schedule),
        max_rounds_(max_rounds) {}

  void start_send(int to, Bytes count) { add(Instruction::Kind::send, to, count); }
  void start_receive(int from, Bytes count) { add(Instruction::Kind::receive, from, count); }
  void wait() { add(Instruction::Kind::wait, 0, 0); }
  void reduce(Bytes count) { add(Instruction::Kind::reduce, 0, count); }
  void copy(Bytes count) { add(Instruction::Kind::copy, 0, count); }

  void send(int to, Bytes count) {
    start_send(to, count);
    wait();
  }
  void receive(int from, Bytes count) {
    start_receive(from, count);
    wait();
  }
  void exchange(int to, Bytes sent, int from, Bytes received) {
    start_send(to, sent);
    receive(from, received);
  }

  // The rounds to write, out of `total`.
  std::vector<std::int64_t> rounds(std::int64_t total, bool fills_pipeline = false) {
    if (total <= 1) return std::vector<std::int64_t>(total, 0);
    schedule_.rounds = total;
    schedule_.fills_pipeline = fills_pipeline;
    const std::int64_t kept = std::min<std::int64_t>(total, max_rounds_);
    std::vector<std::int64_t> chosen;
    for (std::int64_t i = 0; i < kept; ++i) chosen.push_back((2 * i + 1) * total / (2 * kept));
    return chosen;
  }

  // The same for rounds in lock-step. The first ones put a node's ranks out of step, so that they
  // collide less at the adapter from then on. A sample must have them all.
  std::vector<std::int64_t> rounds_in_step(std::int64_t total) {
    constexpr std::int64_t settling = 16;
    std::vector<std::int64_t> chosen(std::min(total, settling));
    std::iota(chosen.begin(), chosen.end(), 0);
    for (const auto round : rounds(total - std::ssize(chosen))) chosen.push_back(settling + round);
    return chosen;
  }

  void sends_at_once_to(int peers) { schedule_.peers_at_once = peers; }

  int wrap(std::int64_t position) const {
    return static_cast<int>((position % size + size) % size);
  }

  const int rank;
  const int size;
  const Bytes element;

 private:
  void add(Instruction::Kind kind, int peer, Bytes count) {
    schedule_.ranks[rank].push_back({kind, wrap(peer), count * element});
  }

  Schedule& schedule_;
  int max_rounds_;
};

// One of `parts` shares, of which the first get what is left over.
inline Bytes share_of(Bytes count, Bytes parts, Bytes index) {
  return count / parts + (index < count % parts ? 1 : 0);
}

}  // namespace hatmpi
