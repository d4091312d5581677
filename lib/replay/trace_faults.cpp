#include "replay/trace_faults.hpp"

#include <fmt/format.h>

#include <set>

#include "replay/walk.hpp"

namespace hatmpi {
namespace {

// MPI lets a library have only 32,767, but Open MPI has at least this many with every pml.
constexpr int most_tags = 1 << 19;

// Pairs the steps as MPI will.
class Meetings {
 public:
  explicit Meetings(const CallTrace& trace) : trace_(trace) {
    for (const auto& ranks : trace.communicators) members_.emplace_back(ranks.begin(), ranks.end());
  }

  bool has_sound_communicators() const {
    for (size_t i = 0; i < members_.size(); ++i) {
      if (members_[i].empty() || members_[i].size() != trace_.communicators[i].size() ||
          *members_[i].rbegin() >= std::ssize(trace_.steps))
        return false;
    }
    return true;
  }

  // Nothing when the step does not fit those of the other ranks.
  std::optional<int> join(const Step& step, int rank) {
    const bool is_message = step.is_message();
    if (is_message ? step.peer >= std::ssize(trace_.steps) || step.channel >= most_tags
                   : step.channel >= std::ssize(members_) || !members_[step.channel].contains(rank))
      return std::nullopt;
    const auto [from, to] = !is_message      ? std::pair{-1, -1}
                            : step.is_send() ? std::pair{rank, step.peer}
                                             : std::pair{step.peer, rank};
    Queue& queue = queues_[{from, to, step.channel}];
    const size_t ordinal = queue.joined[is_message ? static_cast<int>(step.is_send()) : rank]++;
    const size_t ranks = is_message ? 2 : members_[step.channel].size();
    if (ordinal == queue.meetings.size()) {
      queue.meetings.push_back(static_cast<int>(meetings_.size()));
      meetings_.push_back({&step, ranks});
    }
    Meeting& meeting = meetings_[queue.meetings[ordinal]];
    --meeting.missing;
    const bool fits = is_message ? step.bytes == meeting.first->bytes
                                 : are_one_collective(*meeting.first, step, ranks);
    return fits ? std::optional(queue.meetings[ordinal]) : std::nullopt;
  }

  bool are_complete() const {
    return std::all_of(meetings_.begin(), meetings_.end(),
                       [](const Meeting& meeting) { return meeting.missing == 0; });
  }

 private:
  struct Meeting {
    const Step* first;
    size_t missing;
  };
  struct Queue {
    std::vector<int> meetings;
    // By rank, or by the end of a message.
    std::map<int, size_t> joined;
  };

  const CallTrace& trace_;
  std::vector<std::set<int>> members_;
  std::map<std::tuple<int, int, int>, Queue> queues_;
  std::vector<Meeting> meetings_;
};

}  // namespace

Text fault_in(const CallTrace& trace, int replaced_finding) {
  Meetings meetings(trace);
  if (!meetings.has_sound_communicators()) return "a communicator has ranks that the job has not";
  std::vector<std::vector<Stop>> all(trace.steps.size());
  for (int rank = 0; rank < std::ssize(all); ++rank) {
    std::vector<Stop>& stops = all[rank];
    for (const Step& step : trace.steps[rank]) {
      std::optional<Stop> stop;
      if (!step.is_made(replaced_finding)) {
        stop.emplace();
      } else if (step.kind == Step::Kind::wait) {
        if (step.peer < std::ssize(stops) && stops[step.peer].arrives)
          stop = {stops[step.peer].meeting, false, true};
      } else if (const auto meeting = meetings.join(step, rank)) {
        stop = {*meeting, true, !step.nonblocking};
      }
      if (!stop) return fmt::format("step {} of rank {} fits no other", stops.size(), rank);
      stops.push_back(*stop);
    }
  }
  if (!meetings.are_complete()) return "a call is missing on one of its ranks";
  Walk walk(std::move(all));
  const std::vector<int> stuck = walk.run();
  if (stuck.empty()) return std::nullopt;
  return fmt::format("rank {} could wait for ever at step {}", stuck[0],
                     walk.position_of(stuck[0]));
}

}  // namespace hatmpi
