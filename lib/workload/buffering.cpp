#include "workload/buffering.hpp"

#include <numeric>
#include <utility>

#include "support/units.hpp"

namespace hatmpi {
namespace {

// Goes through every rank's steps again, but now a send waits until its receive is posted. Every
// doubt lets a rank go on: receives never wait, one from any rank serves every sender, and a rank
// whose log has ended takes everything. So ranks that are left over wait for each other in a cycle.
class UnbufferedRun {
 public:
  explicit UnbufferedRun(const JobRecord& trace) : trace_(trace), ranks_(trace.ranks.size()) {}

  bool deadlocks() {
    std::vector<int> ready(ranks_.size());
    std::iota(ready.begin(), ready.end(), 0);
    while (!ready.empty()) {
      const int rank = ready.back();
      ready.pop_back();
      const size_t before = ranks_[rank].done;
      advance(rank);
      if (ranks_[rank].done > before) append(ready, std::exchange(ranks_[rank].waiting, {}));
    }
    return std::any_of(ranks_.begin(), ranks_.end(),
                       [](const State& rank) { return !rank.waiting.empty(); });
  }

 private:
  struct State {
    size_t done = 0;
    // By sender: the receives that were posted, less the sends that have ended.
    std::map<int, int> open;
    // The ranks whose send waits for this one.
    std::vector<int> waiting;
  };

  bool has_ended(int rank) const { return ranks_[rank].done == trace_.ranks[rank].steps.size(); }

  void advance(int rank) {
    for (State& own = ranks_[rank]; !has_ended(rank); ++own.done) {
      const auto [sends, peer] = trace_.ranks[rank].steps[own.done];
      if (!sends) {
        ++own.open[peer];
        continue;
      }
      State& receiver = ranks_[peer];
      if (!has_ended(peer) && receiver.open[rank] + receiver.open[TracedStep::anyone] <= 0)
        return receiver.waiting.push_back(rank);
      --receiver.open[rank];
    }
  }

  const JobRecord& trace_;
  std::vector<State> ranks_;
};

// From which size on a blocking send went by rendezvous.
std::optional<Bytes> rendezvous_size(const TracedThresholds& ucx, Path path) {
  // The old protocol engine takes the value between nodes for both paths.
  const std::string label = name_of(ucx.per_path ? path : Path::inter) + ":";
  std::string value;
  for (const auto& part : split(ucx.every_send, ",")) {
    if (part.starts_with(label)) value = part.substr(label.size());
    if (value.empty() && !has_text(part, ":")) value = part;
  }
  return parse_bytes(value == "auto" ? ucx.blocking : value);
}

bool had_no_send_buffered(const TracedRank& rank) {
  return std::all_of(rank.smallest_send.begin(), rank.smallest_send.end(), [&](const auto& entry) {
    const auto size =
        rank.thresholds ? rendezvous_size(*rank.thresholds, entry.first) : std::nullopt;
    return size && entry.second >= *size;
  });
}

}  // namespace

Met does_without_buffering(const JobRecord& trace) {
  if (UnbufferedRun(trace).deadlocks()) return Met::no;
  return std::all_of(trace.ranks.begin(), trace.ranks.end(), had_no_send_buffered) ? Met::yes
                                                                                   : Met::unknown;
}

}  // namespace hatmpi
