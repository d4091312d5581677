#pragma once

#include "replay/call_trace.hpp"
#include "replay/walk.hpp"
#include "workload/job_record.hpp"

// Which of the ranks' logged calls belong together, and which of them can be replayed.
namespace hatmpi {

// Why a call is not replayed, where that is not for its kind.
enum class Omission { unmatched, other_threads, too_large };
constexpr auto spellings(Omission) { return std::array{"unmatched", "other_threads", "too_large"}; }

struct PairedCall {
  // A `post` has what its receive found, and the `receive` of a request has become a `wait`.
  LoggedCall logged;
  int meeting = no_meeting;
  // Of a wait: the call that it waits for.
  std::optional<size_t> started = {};
  // Of a send that must not be waited for.
  bool is_detached = false;
  std::optional<Omission> omission = {};

  bool is_nonblocking() const { return logged.request != 0 || is_detached; }
  // Without its gap, its channel, and the number of the step that it waits for.
  Step step() const;
};

struct PairedCalls {
  // How much of the window all ranks have logged.
  Nanoseconds length = 0;
  std::vector<std::vector<PairedCall>> ranks = {};
  // By meeting. Its calls are not replayed.
  std::vector<std::optional<Omission>> omissions = {};

  // By meeting. Its sender polled in vain just before, so it works while it polls.
  std::vector<bool> is_sent_between_polls = {};

  bool is_replayed(const PairedCall& call) const {
    return call.meeting != no_meeting && !omissions[call.meeting];
  }
};

// What is left to replay cannot deadlock, even if every send waits for its receive.
PairedCalls pair_calls(std::vector<LoggedWindow> windows,
                       const std::map<GroupId, std::vector<int>>& groups);
// Whether the calls are shown to get through without any send being buffered.
bool need_no_buffering(const PairedCalls& paired);

}  // namespace hatmpi
