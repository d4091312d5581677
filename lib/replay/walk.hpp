#pragma once

#include <cstddef>
#include <vector>

// Finds deadlocks. A message or a collective is a meeting of ranks, and in the worst case none of
// them goes on until all have come to it.
namespace hatmpi {

inline constexpr int no_meeting = -1;

// A blocking call both arrives and waits. A nonblocking one arrives, and a later stop waits.
struct Stop {
  int meeting = no_meeting;
  bool arrives = false;
  bool waits = false;
};

class Walk {
 public:
  explicit Walk(std::vector<std::vector<Stop>> stops_by_rank);

  // Takes every rank as far as it can go, and returns those that are stuck.
  std::vector<int> run();
  size_t position_of(int rank) const { return positions_[rank]; }
  // A stuck rank no longer waits at its stop.
  void let_pass(int rank);
  // Nobody waits for it any more.
  void cancel(int meeting);

 private:
  void advance(int rank);

  std::vector<std::vector<Stop>> stops_;
  std::vector<size_t> positions_;
  std::vector<int> runnable_;
  // By meeting.
  std::vector<int> missing_;
  std::vector<std::vector<int>> waiting_;
};

}  // namespace hatmpi
