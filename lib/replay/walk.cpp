#include "replay/walk.hpp"

#include <numeric>
#include <utility>

namespace hatmpi {

Walk::Walk(std::vector<std::vector<Stop>> stops_by_rank)
    : stops_(std::move(stops_by_rank)), positions_(stops_.size()), runnable_(stops_.size()) {
  std::iota(runnable_.begin(), runnable_.end(), 0);
  for (const auto& stops : stops_) {
    for (const Stop& stop : stops) {
      if (stop.meeting >= std::ssize(missing_)) missing_.resize(stop.meeting + 1);
      if (stop.arrives) ++missing_[stop.meeting];
    }
  }
  waiting_.resize(missing_.size());
}

std::vector<int> Walk::run() {
  while (!runnable_.empty()) {
    for (const int rank : std::exchange(runnable_, {})) advance(rank);
  }
  std::vector<int> stuck;
  for (int rank = 0; rank < std::ssize(stops_); ++rank) {
    if (positions_[rank] < stops_[rank].size()) stuck.push_back(rank);
  }
  return stuck;
}

void Walk::let_pass(int rank) {
  Stop& stop = stops_[rank][positions_[rank]];
  stop.waits = false;
  std::erase(waiting_[stop.meeting], rank);
  runnable_.push_back(rank);
}

void Walk::cancel(int meeting) {
  missing_[meeting] = 0;
  for (const int rank : std::exchange(waiting_[meeting], std::vector<int>()))
    runnable_.push_back(rank);
}

void Walk::advance(int rank) {
  for (size_t& position = positions_[rank]; position < stops_[rank].size(); ++position) {
    Stop& stop = stops_[rank][position];
    if (std::exchange(stop.arrives, false) && --missing_[stop.meeting] == 0) cancel(stop.meeting);
    if (stop.waits && missing_[stop.meeting] > 0) return waiting_[stop.meeting].push_back(rank);
  }
}

}  // namespace hatmpi
