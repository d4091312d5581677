#include "replay/trace_maker.hpp"

#include <set>
#include <span>
#include <utility>

#include "replay/replacements.hpp"
#include "replay/trace_faults.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

// Numbers the tags and the communicators, as few as keep the calls apart.
class Channels {
 public:
  Channels(const PairedCalls& paired, const JobRecord& record, CallTrace& trace)
      : groups_(record.groups), communicators_(trace.communicators) {
    for (const auto& calls : paired.ranks) {
      for (const PairedCall& call : calls) {
        if (call.logged.kind == LoggedCall::Kind::collective && call.is_nonblocking())
          with_nonblocking_.insert(call.logged.communicator);
      }
    }
  }

  int of(const LoggedCall& call, int rank) {
    if (call.kind == LoggedCall::Kind::collective) {
      // Blocking collectives have one order on all ranks, so copies can share a communicator.
      const auto copy = with_nonblocking_.contains(call.communicator) ? call.communicator : 0;
      const auto [entry, is_new] =
          numbers_.try_emplace({call.group, copy}, static_cast<int>(communicators_.size()));
      if (is_new) communicators_.push_back(groups_.at(call.group));
      return entry->second;
    }
    auto& tags = tags_[call.is_send() ? std::pair{rank, call.peer} : std::pair{call.peer, rank}];
    return tags.try_emplace({call.communicator, call.tag}, static_cast<int>(tags.size()))
        .first->second;
  }

  int of(const std::vector<int>& members) {
    const auto [entry, is_new] =
        for_replacements_.try_emplace(members, static_cast<int>(communicators_.size()));
    if (is_new) communicators_.push_back(members);
    return entry->second;
  }

 private:
  const std::map<GroupId, std::vector<int>>& groups_;
  std::vector<std::vector<int>>& communicators_;
  std::set<std::int64_t> with_nonblocking_;
  std::map<std::vector<int>, int> for_replacements_;
  std::map<std::pair<GroupId, std::int64_t>, int> numbers_;
  std::map<std::pair<int, int>, std::map<std::pair<std::int64_t, int>, int>> tags_;
};

// Turns one rank's calls into steps. All time that no replayed call will take again is a gap.
class StepMaker {
 public:
  StepMaker(const PairedCalls& paired, const Replacements& replacements, int rank, Nanoseconds poll,
            Channels& channels, CallTrace& trace)
      : paired_(paired),
        replacements_(replacements),
        calls_(paired.ranks[rank]),
        rank_(rank),
        poll_(poll),
        channels_(channels),
        trace_(trace),
        steps_(trace.steps.emplace_back()),
        step_of_(calls_.size()) {}

  void run(Nanoseconds end) {
    for (size_t first = 0, last = 0; first < calls_.size(); first = last) {
      while (last < calls_.size() && calls_[last].logged.start == calls_[first].logged.start)
        ++last;
      add_call(first, last);
    }
    busy_until(end);
    add({});
    trace_.length = std::max(trace_.length, now_);
  }

 private:
  // The lines of one call.
  void add_call(size_t first, size_t last) {
    const LoggedCall& call = calls_[first].logged;
    const auto lines = std::span(calls_).subspan(first, last - first);
    // The receive that follows a probe waits in its place.
    const bool waits_again = call.kind == LoggedCall::Kind::probe ||
                             std::any_of(lines.begin(), lines.end(), [&](const PairedCall& line) {
                               return paired_.is_replayed(line);
                             });
    const Nanoseconds before = busy_until(call.start);
    // A loop that does little but poll until it succeeds is a wait.
    const Nanoseconds polling = std::min(call.polls * poll_, before);
    const int meeting = calls_[first].meeting;
    const bool works_meanwhile = meeting != no_meeting && paired_.is_sent_between_polls[meeting];
    if (waits_again && call.is_poll && !works_meanwhile && polling > before / 2) gap_ -= polling;
    polls_ += call.polls;
    if (!waits_again) {
      trace_.not_replayed[reason_for(calls_[first])] +=
          busy_until(std::min(call.end(), paired_.length));
      return;
    }
    now_ = std::max(now_, call.end());
    for (size_t i = first; i < last; ++i) {
      if (paired_.is_replayed(calls_[i])) add_line(i);
    }
  }

  void add_line(size_t index) {
    const PairedCall& line = calls_[index];
    if (line.started && calls_[*line.started].is_detached) return;
    Step step = line.step();
    if (line.started)
      step.peer = step_of_[*line.started];
    else
      step.channel = channels_.of(line.logged, rank_);
    if (const auto found = replacements_.finding_of_meeting.find(line.meeting);
        found != replacements_.finding_of_meeting.end())
      step.finding = found->second;
    step_of_[index] = static_cast<int>(steps_.size());
    add(std::move(step));
    if (const auto call = replacements_.calls[rank_].find(index);
        call != replacements_.calls[rank_].end()) {
      add(call->second.step);
      steps_.back().channel = channels_.of(*call->second.members);
    }
  }

  std::string reason_for(const PairedCall& line) const {
    if (!line.logged.name.empty()) return line.logged.name;
    if (line.meeting != no_meeting) return name_of(paired_.omissions[line.meeting].value());
    const bool is_unknown = line.logged.kind == LoggedCall::Kind::wait && !line.started;
    return is_unknown ? "other_requests" : name_of(Omission::unmatched);
  }

  Nanoseconds busy_until(Nanoseconds time) {
    const Nanoseconds passed = std::max<Nanoseconds>(time - now_, 0);
    now_ += passed;
    gap_ += passed;
    return passed;
  }

  void add(Step step) {
    step.gap = std::exchange(gap_, 0);
    step.polls = std::exchange(polls_, 0);
    steps_.push_back(std::move(step));
  }

  const PairedCalls& paired_;
  const Replacements& replacements_;
  const std::vector<PairedCall>& calls_;
  int rank_;
  Nanoseconds poll_;
  Channels& channels_;
  CallTrace& trace_;
  std::vector<Step>& steps_;
  std::vector<int> step_of_;
  Nanoseconds now_ = 0;
  Nanoseconds gap_ = 0;
  std::int64_t polls_ = 0;
};

// A blocking call can deadlock where the messages were interleaved with others.
void drop_faulty_replacements(CallTrace& trace) {
  for (const int finding : trace.replaceable()) {
    if (!fault_in(trace, finding)) continue;
    for (auto& steps : trace.steps) {
      for (Step& step : steps) {
        if (step.finding == finding && step.is_replacement) step = {};
        if (step.finding == finding) step.finding = 0;
      }
    }
  }
}

}  // namespace

CallTrace make_trace(JobRecord record, Profile profile) {
  const int ranks = static_cast<int>(record.ranks.size());
  if (std::ssize(record.windows) != ranks)
    throw RunError("the preload library is too old to record a trace; run 'hatmpi build-worker'");
  CallTrace trace{std::move(profile), record.windows[0].start};
  const bool is_whole_run =
      std::all_of(record.windows.begin(), record.windows.end(),
                  [](const LoggedWindow& window) { return window.is_whole_run; });
  std::vector<Nanoseconds> polls;
  for (const auto& window : record.windows) polls.push_back(window.poll);
  const PairedCalls paired = pair_calls(std::move(record.windows), record.groups);
  if (Met& met = trace.profile.assumptions.at(Assumption::no_buffering);
      met == Met::unknown && is_whole_run && need_no_buffering(paired))
    met = Met::yes;
  const Replacements replacements = find_replacements(paired, trace.profile.findings);
  Channels channels(paired, record, trace);
  std::map<int, int> nodes;
  for (int rank = 0; rank < ranks; ++rank) {
    const TracedRank& traced = record.ranks[rank];
    trace.nodes.push_back(
        nodes.try_emplace(traced.node, static_cast<int>(nodes.size())).first->second);
    const auto left = static_cast<Nanoseconds>(traced.wall_seconds * 1e9) - trace.start;
    StepMaker(paired, replacements, rank, polls[rank], channels, trace)
        .run(std::min(left, paired.length));
  }
  drop_faulty_replacements(trace);
  trace.length = std::max<Nanoseconds>(trace.length, 1);
  for (auto& entry : trace.not_replayed) entry.second /= ranks;
  return trace;
}

}  // namespace hatmpi
