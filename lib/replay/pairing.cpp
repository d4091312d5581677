#include "replay/pairing.hpp"

#include <set>
#include <unordered_map>

namespace hatmpi {
namespace {

using LoggedKind = LoggedCall::Kind;

// A receive that was posted before the window is posted again at its start.
std::vector<PairedCall> with_early_posts(std::vector<LoggedCall> logged, Nanoseconds length) {
  std::erase_if(logged, [&](const LoggedCall& call) { return call.start >= length; });
  std::vector<PairedCall> calls;
  std::set<std::int64_t> posted;
  for (const auto& call : logged) {
    if (call.request == 0 || (call.kind != LoggedKind::post && call.kind != LoggedKind::receive))
      continue;
    if (posted.insert(call.request).second && call.kind == LoggedKind::receive)
      calls.push_back({{.kind = LoggedKind::post, .request = call.request}});
  }
  calls.reserve(calls.size() + logged.size());
  for (auto& call : logged) calls.push_back({std::move(call)});
  return calls;
}

void complete_post(LoggedCall& post, LoggedCall& receive) {
  const auto found = [](LoggedCall& call) {
    return std::tie(call.communicator, call.ordinal, call.bytes, call.peer, call.tag, call.lane);
  };
  found(post) = found(receive);
  post.kind = LoggedKind::receive;
  receive.kind = LoggedKind::wait;
}

void link_waits(std::vector<PairedCall>& calls) {
  std::unordered_map<std::int64_t, size_t> posts;
  // The latest first, since a request can also be freed without a wait.
  std::unordered_map<std::int64_t, std::vector<size_t>> started;
  for (size_t i = 0; i < calls.size(); ++i) {
    LoggedCall& call = calls[i].logged;
    if (call.request == 0) continue;
    if (call.kind == LoggedKind::post) {
      posts[call.request] = i;
    } else if (call.kind == LoggedKind::receive) {
      const auto post = posts.extract(call.request);
      if (post.empty()) continue;
      complete_post(calls[post.mapped()].logged, call);
      calls[i].started = post.mapped();
    } else if (auto& open = started[call.request]; call.kind != LoggedKind::wait) {
      open.push_back(i);
    } else if (!open.empty()) {
      calls[i].started = open.back();
      open.pop_back();
    }
  }
}

// The replay has one thread, so it cannot make a call during another.
void mark_omissions(std::vector<PairedCall>& calls) {
  Nanoseconds latest_end = 0;
  for (size_t i = 0; i < calls.size(); ++i) {
    const LoggedCall& call = calls[i].logged;
    const bool continues = i > 0 && calls[i - 1].logged.start == call.start;
    if (continues ? calls[i - 1].omission == Omission::other_threads : call.start < latest_end)
      calls[i].omission = Omission::other_threads;
    latest_end = std::max(latest_end, call.end());
    if (call.bytes > largest_replayed_block ||
        std::any_of(call.blocks.begin(), call.blocks.end(),
                    [](Bytes block) { return block > largest_replayed_block; }))
      calls[i].omission = Omission::too_large;
  }
}

void add_meeting(const std::vector<PairedCall*>& calls, bool fit, PairedCalls& paired) {
  auto& omission = paired.omissions.emplace_back();
  if (!fit) omission = Omission::unmatched;
  for (PairedCall* call : calls) {
    call->meeting = static_cast<int>(paired.omissions.size()) - 1;
    if (call->omission) omission = call->omission;
  }
}

// Calls `visit` with each send and each receive, its sender and receiver, and 0 or 1 for which it
// is.
template <typename Visit>
void for_each_message_end(PairedCalls& paired, const Visit& visit) {
  for (int rank = 0; rank < std::ssize(paired.ranks); ++rank) {
    for (PairedCall& call : paired.ranks[rank]) {
      if (call.logged.is_send()) visit(call, rank, call.logged.peer, 0);
      if (call.logged.kind == LoggedKind::receive) visit(call, call.logged.peer, rank, 1);
    }
  }
}

// As MPI does: in order, among those with the same envelope. A message that only one of its ends
// has in the window would shift that order, and its count gives it away.
void pair_messages(PairedCalls& paired) {
  std::map<std::tuple<int, int, int>, std::array<std::optional<std::int64_t>, 2>> first_in_lane;
  for_each_message_end(paired, [&](const PairedCall& call, int from, int to, int end) {
    auto& first = first_in_lane[{from, to, call.logged.lane}][end];
    first = std::min(first.value_or(call.logged.ordinal), call.logged.ordinal);
  });
  std::map<std::tuple<int, int, std::int64_t, int>, std::array<std::vector<PairedCall*>, 2>> queues;
  for_each_message_end(paired, [&](PairedCall& call, int from, int to, int end) {
    const LoggedCall& logged = call.logged;
    if (logged.ordinal >= first_in_lane.at({from, to, logged.lane})[1 - end])
      queues[{from, to, logged.communicator, logged.tag}][end].push_back(&call);
  });
  for (const auto& queue : queues) {
    const auto& [sends, receives] = queue.second;
    for (size_t i = 0; i < std::min(sends.size(), receives.size()); ++i)
      add_meeting({sends[i], receives[i]}, sends[i]->logged.bytes == receives[i]->logged.bytes,
                  paired);
  }
}

void pair_collectives(PairedCalls& paired, const std::map<GroupId, std::vector<int>>& groups) {
  std::map<std::tuple<GroupId, std::int64_t, std::int64_t>, std::vector<PairedCall*>> meetings;
  for (auto& calls : paired.ranks) {
    for (PairedCall& call : calls) {
      const LoggedCall& logged = call.logged;
      if (logged.kind == LoggedKind::collective)
        meetings[{logged.group, logged.communicator, logged.ordinal}].push_back(&call);
    }
  }
  for (const auto& meeting : meetings) {
    const std::vector<PairedCall*>& calls = meeting.second;
    const auto group = groups.find(std::get<0>(meeting.first));
    const Step first = calls[0]->step();
    add_meeting(calls,
                group != groups.end() && group->second.size() == calls.size() &&
                    std::all_of(calls.begin(), calls.end(),
                                [&](const PairedCall* call) {
                                  return are_one_collective(first, call->step(), calls.size());
                                }),
                paired);
  }
}

// Such a program often asks first whether its last send has ended, which is a poll that succeeds.
void mark_sends_between_polls(PairedCalls& paired) {
  paired.is_sent_between_polls.resize(paired.omissions.size());
  for (const auto& calls : paired.ranks) {
    bool has_polled = false;
    for (const PairedCall& call : calls) {
      has_polled = has_polled || call.logged.polls > 0;
      if (has_polled && call.logged.is_send() && call.meeting != no_meeting)
        paired.is_sent_between_polls[call.meeting] = true;
      has_polled = has_polled && call.logged.is_poll && call.started &&
                   calls[*call.started].logged.is_send();
    }
  }
}

std::vector<Stop> stops_of(const std::vector<PairedCall>& calls, const PairedCalls& paired) {
  std::vector<Stop> stops(calls.size());
  for (size_t i = 0; i < calls.size(); ++i) {
    const PairedCall& call = calls[i];
    if (!paired.is_replayed(call)) continue;
    const bool waits = call.started ? !calls[*call.started].is_detached : !call.is_nonblocking();
    stops[i] = {call.meeting, !call.started, waits};
  }
  return stops;
}

// The program got past these because a send was buffered, or a wildcard took another message first.
void remove_deadlocks(PairedCalls& paired) {
  std::vector<std::vector<Stop>> stops;
  for (const auto& calls : paired.ranks) stops.push_back(stops_of(calls, paired));
  Walk walk(std::move(stops));
  const auto awaited_by = [&](int rank) -> PairedCall& {
    auto& calls = paired.ranks[rank];
    return calls[calls[walk.position_of(rank)].started.value_or(walk.position_of(rank))];
  };
  for (auto stuck = walk.run(); !stuck.empty(); stuck = walk.run()) {
    std::map<Bytes, std::vector<int>> senders;
    for (const int rank : stuck) {
      if (const LoggedCall& call = awaited_by(rank).logged; call.is_send())
        senders[call.bytes].push_back(rank);
    }
    if (senders.empty()) {
      const int meeting = awaited_by(stuck[0]).meeting;
      paired.omissions[meeting] = Omission::unmatched;
      walk.cancel(meeting);
      continue;
    }
    for (const int rank : senders.begin()->second) {
      awaited_by(rank).is_detached = true;
      walk.let_pass(rank);
    }
  }
}

}  // namespace

Step PairedCall::step() const {
  if (started) return {.kind = Step::Kind::wait};
  const Step::Kind kind = logged.kind == LoggedKind::collective ? Step::Kind::collective
                          : logged.kind == LoggedKind::receive  ? Step::Kind::receive
                          : logged.kind == LoggedKind::ssend    ? Step::Kind::ssend
                                                                : Step::Kind::send;
  return {.kind = kind,
          .collective = logged.collective,
          .nonblocking = is_nonblocking(),
          .in_place = logged.in_place,
          .non_commutative = logged.non_commutative,
          .peer = logged.peer,
          .bytes = logged.bytes,
          .blocks = logged.blocks};
}

PairedCalls pair_calls(std::vector<LoggedWindow> windows,
                       const std::map<GroupId, std::vector<int>>& groups) {
  PairedCalls paired{windows.at(0).length};
  for (const auto& window : windows) paired.length = std::min(paired.length, window.length);
  for (auto& window : windows) {
    auto& calls =
        paired.ranks.emplace_back(with_early_posts(std::move(window.calls), paired.length));
    link_waits(calls);
    mark_omissions(calls);
  }
  pair_messages(paired);
  pair_collectives(paired, groups);
  for (auto& calls : paired.ranks) {
    for (PairedCall& call : calls) {
      call.is_detached = call.logged.kind == LoggedKind::bsend;
      if (call.started) call.meeting = calls[*call.started].meeting;
    }
  }
  mark_sends_between_polls(paired);
  remove_deadlocks(paired);
  return paired;
}

bool need_no_buffering(const PairedCalls& paired) {
  // A call that is not replayed may wait for other ranks, so no message may pass one.
  std::map<int, int> others_before;
  for (const auto& calls : paired.ranks) {
    int others = 0;
    for (const PairedCall& call : calls) {
      const LoggedKind kind = call.logged.kind;
      if (kind == LoggedKind::other) ++others;
      if (kind == LoggedKind::other || kind == LoggedKind::probe) continue;
      if (!paired.is_replayed(call) || (call.is_detached && kind != LoggedKind::bsend))
        return false;
      const bool is_message = call.logged.is_send() || kind == LoggedKind::receive;
      if (is_message && others_before.try_emplace(call.meeting, others).first->second != others)
        return false;
    }
  }
  return true;
}

}  // namespace hatmpi
