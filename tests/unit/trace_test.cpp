// From the ranks' logs of calls to a trace that can be replayed, and its file.
#include <deque>

#include "property.hpp"
#include "replay/trace_faults.hpp"
#include "replay/trace_file.hpp"
#include "replay/trace_maker.hpp"
#include "simulate/traced_collectives.hpp"
#include "testing.hpp"
#include "workflow/replay.hpp"

namespace hatmpi {
namespace {

using CallKind = LoggedCall::Kind;

JobRecord record_of(const std::vector<std::vector<LoggedCall>>& ranks, Nanoseconds length = 1000) {
  JobRecord record;
  for (const auto& calls : ranks) {
    record.groups[1].push_back(static_cast<int>(record.ranks.size()));
    record.ranks.push_back({.wall_seconds = 1});
    record.windows.push_back({0, length, 10, calls, length < 5000});
  }
  return record;
}

CallTrace trace_of(const std::vector<std::vector<LoggedCall>>& ranks, Nanoseconds length = 1000) {
  const Profile profile{{"app"}, {static_cast<int>(ranks.size()), 1}, 1};
  return make_trace(record_of(ranks, length), profile);
}

LoggedCall message(CallKind kind, Nanoseconds start, int peer, Bytes bytes = 8, int ordinal = 0) {
  return {.kind = kind,
          .start = start,
          .duration = 10,
          .ordinal = ordinal,
          .bytes = bytes,
          .peer = peer};
}

LoggedCall with_request(LoggedCall call) {
  call.request = 7;
  return call;
}

LoggedCall barrier_at(Nanoseconds start, int ordinal = 0) {
  return {.kind = CallKind::collective,
          .collective = Collective::barrier,
          .start = start,
          .duration = 10,
          .ordinal = ordinal,
          .group = 1};
}

// Each as its gap and its kind, after an i if it is nonblocking.
std::string outline(const std::vector<Step>& steps) {
  Strings words;
  for (const Step& step : steps)
    words.push_back(
        fmt::format("{} {}{}", step.gap, step.nonblocking ? "i" : "", name_of(step.kind)));
  return join(words, ", ");
}

// A run in which every send is buffered, of which each rank logs another stretch.
struct RandomRun {
  RandomRun() {
    for (auto& from : starts) from = any_int(0, 2) * any_int(0, 1000);
    for (Nanoseconds now = 0; now < 2000; now += 20) {
      const int from = any_int(0, ranks);
      const int to = any_int(0, ranks);
      const int tag = any_int(0, 2);
      Lane& lane = lanes[{from, to, tag}];
      if (any_int(0, 20) == 0) {
        for (int rank = 0; rank < ranks; ++rank) log(rank, barrier_at(now, barriers), 0);
        ++barriers;
      } else if (lane.under_way.empty() || any_int(0, 3) == 0) {
        const Bytes bytes = any_int(0, 3);
        const bool is_logged = log(from, message(CallKind::send, now, to, bytes, lane.sent++), tag);
        lane.under_way.push_back({bytes, is_logged ? now : -1});
      } else {
        const auto [bytes, sent_at] = lane.under_way.front();
        lane.under_way.pop_front();
        if (log(to, message(CallKind::receive, now, from, bytes, lane.received++), tag) &&
            sent_at >= 0)
          whole_messages.emplace(from, to, bytes);
      }
    }
  }

  bool log(int rank, LoggedCall call, int tag) {
    call.tag = call.lane = tag;
    const bool is_inside = call.start >= starts[rank] && call.start < length;
    if (is_inside) calls[rank].push_back(call);
    return is_inside;
  }

  struct Lane {
    int sent = 0;
    int received = 0;
    std::deque<std::pair<Bytes, Nanoseconds>> under_way;
  };

  int ranks = any_int(1, 4);
  Nanoseconds length = any_int(1000, 2500);
  std::vector<Nanoseconds> starts = std::vector<Nanoseconds>(ranks);
  std::vector<std::vector<LoggedCall>> calls = std::vector<std::vector<LoggedCall>>(ranks);
  std::map<std::tuple<int, int, int>, Lane> lanes;
  int barriers = 0;
  std::multiset<std::tuple<int, int, Bytes>> whole_messages;
};

// Rank 0 sends to ranks 1 and 2 from one site, whose count was `first` when the window began.
CallTrace hand_written_scatter(int first, int sends,
                               std::vector<std::vector<LoggedCall>> ranks = {{}, {}, {}}) {
  for (int i = 0; i < sends; ++i) {
    const int to = 1 + (first + i) % 2;
    const Nanoseconds start = Nanoseconds{100} * i;
    LoggedCall send = message(CallKind::send, start, to, Bytes{100} * to, i / 2);
    send.site = 0;
    send.ordinal_at_site = first + i;
    ranks[0].push_back(send);
    ranks[to].push_back(message(CallKind::receive, start, 0, Bytes{100} * to, i / 2));
  }
  for (auto& calls : ranks)
    std::sort(calls.begin(), calls.end(),
              [](const auto& a, const auto& b) { return a.start < b.start; });
  Profile profile{{"app"}, {3, 1}, 1};
  profile.findings = {{.pattern = Collective::scatter,
                       .route = "direct",
                       .replacement = "MPI_Scatterv",
                       .ranks = 3,
                       .occurrences = {{{0, 1, 2}, 0, {{0, 2}}, 0.5}}}};
  return make_trace(record_of(ranks), profile);
}

std::string calls_with_replacement(const CallTrace& trace, int rank) {
  Strings words;
  for (const Step& step : trace.steps[rank]) {
    if (step.is_made(1)) words.push_back(fmt::format("{} {}", name_of(step.kind), step.bytes));
  }
  return join(words, ", ");
}

}  // namespace

TEST_CASE("only whole calls of a hand-written collective are replaced, with their own blocks") {
  const CallTrace trace = hand_written_scatter(7, 4);
  CHECK(calls_with_replacement(trace, 0) == "send 200, collective 150, send 100");
  CHECK(calls_with_replacement(trace, 1) == "collective 100, receive 100");
  CHECK(calls_with_replacement(trace, 2) == "receive 200, collective 200");
  CHECK(trace.calls() == 8);
  CHECK(parse_call_trace(trace_text(trace), "t").steps == trace.steps);
}

TEST_CASE("a hand-written collective stays where the MPI call could deadlock") {
  const CallTrace trace = hand_written_scatter(
      0, 2, {{}, {message(CallKind::send, 50, 2)}, {message(CallKind::receive, 50, 1)}});
  CHECK(trace.replaceable().empty());
  CHECK(calls_with_replacement(trace, 1) == "receive 100, send 8");
}

TEST_CASE(
    "every message of a simulated collective has its receive, whatever the root and the nodes") {
  CHECK(holds([] {
    const int ranks = any_int(1, 12);
    const auto collective = static_cast<Collective>(any_int(0, 17));
    const bool has_blocks =
        collective == Collective::alltoallv || collective == Collective::alltoallw;
    const bool is_uneven = collective == Collective::gatherv || collective == Collective::scatterv;
    const Step shared{.kind = Step::Kind::collective,
                      .collective = collective,
                      .peer = any_int(0, ranks),
                      .bytes = 8 << any_int(0, 18)};
    CallTrace trace{.communicators = {{}}};
    for (int rank = 0; rank < ranks; ++rank) {
      trace.nodes.push_back(any_int(0, 3));
      trace.communicators[0].insert(trace.communicators[0].begin() + any_int(0, rank + 1), rank);
      Step& step = trace.steps.emplace_back(1, shared)[0];
      if (is_uneven) step.bytes = any_int(0, 3);
      for (int from = 0; has_blocks && from < ranks; ++from) step.blocks.push_back(any_int(0, 3));
    }
    const TracedCollectives collectives(trace, trace.nodes, 0);
    const Choice choice{any_int(0, 2) == 0 ? Component::han : Component::site};
    std::map<std::pair<int, int>, std::vector<Bytes>> sent;
    std::map<std::pair<int, int>, std::vector<Bytes>> received;
    for (int rank = 0; rank < ranks; ++rank) {
      const Schedule part = collectives.schedule_of(collectives.parts_of(rank).at(0), choice);
      for (const auto& [kind, peer, bytes] : part.ranks[0]) {
        if (kind == Instruction::Kind::send) sent[{rank, peer}].push_back(bytes);
        if (kind == Instruction::Kind::receive) received[{peer, rank}].push_back(bytes);
      }
    }
    RC_ASSERT(sent == received);
    RC_ASSERT(has_blocks || is_uneven || std::ssize(sent) >= ranks - 1);
  }));
}

TEST_CASE("a trace has every message with both ends in the window, and cannot deadlock") {
  CHECK(holds([] {
    const RandomRun run;
    const CallTrace trace = trace_of(run.calls, run.length);
    RC_ASSERT(fault_in(trace).value_or("").empty());
    std::multiset<std::tuple<int, int, Bytes>> replayed;
    for (int rank = 0; rank < run.ranks; ++rank) {
      for (const Step& step : trace.steps[rank]) {
        if (step.is_send()) replayed.emplace(rank, step.peer, step.bytes);
      }
    }
    RC_ASSERT(replayed == run.whole_messages);
    RC_ASSERT(parse_call_trace(trace_text(trace), "t").steps == trace.steps);
  }));
}

TEST_CASE("a send is no longer waited for where only buffering let the program go on") {
  const CallTrace trace =
      trace_of({{message(CallKind::send, 0, 1, 900), message(CallKind::receive, 50, 1, 8)},
                {message(CallKind::send, 0, 0, 8), message(CallKind::receive, 50, 0, 900)}});
  CHECK(outline(trace.steps[0]) == "0 send, 40 receive, 940 compute");
  CHECK(outline(trace.steps[1]) == "0 isend, 40 receive, 940 compute");
}

TEST_CASE("only a whole run in which no send had to be buffered shows that none needs to be") {
  const auto answer = [](const std::vector<LoggedCall>& second, Nanoseconds length = 1000) {
    return trace_of({{message(CallKind::send, 0, 1), message(CallKind::receive, 90, 1)}, second},
                    length)
        .profile.assumptions.at(Assumption::no_buffering);
  };
  const LoggedCall receive = message(CallKind::receive, 40, 0);
  const LoggedCall answers = message(CallKind::send, 60, 0);
  CHECK(answer({receive, answers}) == Met::yes);
  CHECK(answer({receive, answers}, 5000) == Met::unknown);
  CHECK(answer({message(CallKind::send, 0, 0), receive}) == Met::unknown);
  CHECK(answer({{.kind = CallKind::other, .start = 10, .name = "comm_dup"}, receive, answers}) ==
        Met::unknown);
}

TEST_CASE("a receive from before the window is posted at its start") {
  const CallTrace trace =
      trace_of({{barrier_at(100), with_request(message(CallKind::receive, 300, 1))},
                {message(CallKind::send, 20, 0), barrier_at(100)}});
  CHECK(outline(trace.steps[0]) == "0 ireceive, 100 collective, 190 wait, 690 compute");
  CHECK(outline(trace.steps[1]) == "20 send, 70 collective, 890 compute");
}

TEST_CASE("a loop that only polls becomes a wait, and one that computes stays busy") {
  for (const auto& [polls, expected] : {std::pair{45, "0 ireceive, 50 wait, 500 compute"},
                                        {5, "0 ireceive, 500 wait, 500 compute"}}) {
    LoggedCall found = with_request(message(CallKind::receive, 500, 1));
    found.duration = 0;
    found.is_poll = true;
    found.polls = polls;
    const CallTrace trace = trace_of(
        {{{.kind = CallKind::post, .request = 7}, found}, {message(CallKind::send, 480, 0)}});
    CHECK(outline(trace.steps[0]) == expected);
    CHECK(trace.steps[0][1].polls == polls);
    LoggedCall between_polls = message(CallKind::send, 480, 0);
    between_polls.polls = 1;
    CHECK(trace_of({{{.kind = CallKind::post, .request = 7}, found}, {between_polls}})
              .steps[0][1]
              .gap == 500);
  }
}

TEST_CASE("a call that cannot be replayed keeps its time, and is named with its share") {
  const LoggedCall fence{
      .kind = CallKind::other, .start = 100, .duration = 300, .name = "win_fence"};
  const LoggedCall probe{.kind = CallKind::probe, .start = 100, .duration = 500};
  const CallTrace trace = trace_of({{fence, message(CallKind::send, 590, 1), barrier_at(900)},
                                    {probe, message(CallKind::receive, 600, 0)}});
  CHECK(outline(trace.steps[0]) == "590 send, 400 compute");
  CHECK(outline(trace.steps[1]) == "100 receive, 390 compute");
  CHECK(trace.not_replayed ==
        std::map<std::string, Nanoseconds>{{"unmatched", 5}, {"win_fence", 150}});
}

TEST_CASE("a call during another thread's is left out on both of its ranks") {
  LoggedCall listening = message(CallKind::receive, 0, 1);
  listening.duration = 500;
  const CallTrace trace =
      trace_of({{barrier_at(100), listening}, {barrier_at(100), message(CallKind::send, 480, 0)}});
  CHECK(outline(trace.steps[0]) == "100 collective, 890 compute");
  CHECK(outline(trace.steps[1]) == "100 collective, 890 compute");
  CHECK(trace.not_replayed.contains("other_threads"));
}

TEST_CASE("a trace that is cut or changed anywhere is refused, and other line endings are not") {
  const CallTrace trace = trace_of({{message(CallKind::send, 0, 1), barrier_at(50)},
                                    {message(CallKind::receive, 0, 0), barrier_at(50)}});
  const std::string text = trace_text(trace);
  const auto error_of = [](const std::string& file) {
    return input_error_of([&] { parse_call_trace(file, "t"); });
  };
  for (size_t i = 0; i + 1 < text.size(); ++i) {
    CHECK(!error_of(text.substr(0, i)).empty());
    CHECK(!error_of(std::string(text).replace(i, 1, "#")).empty());
  }
  CHECK(has_text(error_of(text.substr(0, text.rfind("rank"))), "cut short"));
  CHECK(has_text(error_of(replace_all(text, "hatmpi-trace 1", "hatmpi-trace 2")), "format '2'"));
  CHECK(parse_call_trace(replace_all(text, "\n", " \r\n\r\n"), "t").steps == trace.steps);
}

TEST_CASE("a trace whose calls do not fit each other is refused, whatever its checksum says") {
  const auto error_after = [](const std::function<void(CallTrace&)>& change) {
    CallTrace trace = trace_of({{message(CallKind::send, 0, 1), barrier_at(50)},
                                {message(CallKind::receive, 0, 0), barrier_at(50)}});
    change(trace);
    return input_error_of([&] { parse_call_trace(trace_text(trace), "t"); });
  };
  CHECK(
      has_text(error_after([](auto& t) { t.steps[0][0].bytes = 9; }), "step 0 of rank 1 fits no"));
  CHECK(has_text(error_after([](auto& t) { t.steps[0][0].peer = 2; }), "step 0 of rank 0 fits no"));
  CHECK(has_text(error_after([](auto& t) { t.steps[1][1] = {}; }), "missing on one of its ranks"));
  CHECK(
      has_text(error_after([](auto& t) { std::swap(t.steps[0][0], t.steps[0][1]); }), "for ever"));
  CHECK(has_text(error_after([](auto& t) { t.communicators[0][1] = 0; }), "a communicator has"));
  CHECK(has_text(error_after([](auto& t) { t.steps.pop_back(); }), "damaged at line"));
}

TEST_CASE("a replay keeps the traced layout where it can, and always its number of ranks") {
  const StoredTrace replay{"t", {.world = {6, 2}}, {2, {3}}};
  const auto on = [&](const WantedLayout& wanted, int nodes, std::optional<int> slots) {
    return placed(replay, wanted, Allocation{.nodes = nodes, .slots_per_node = slots}).layout;
  };
  CHECK(on({}, 8, 16) == Layout{2, {3}});
  CHECK(on({}, 8, 2) == Layout{3, {2}});
  CHECK(on({1}, 1, std::nullopt) == Layout{1, {6}});
  CHECK(on({{}, {4}}, 2, 1) == Layout{2, {4}});
  CHECK(has_text(input_error_of([&] { on({}, 2, 2); }), "6 ranks, which need 3 nodes"));
  CHECK(has_text(input_error_of([&] { on({2, {2}}, 2, 8); }), "is a trace of 6 ranks"));
  CHECK(has_text(input_error_of([&] { on({1, {8}}, 2, 8); }), "is a trace of 6 ranks"));
}

}  // namespace hatmpi
