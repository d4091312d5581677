#include "workload/forwarding.hpp"

#include <set>

namespace hatmpi {
namespace {

// Receives can complete in another order than their sends started.
constexpr int farthest_overtaking = 16;

using SendIndex = std::map<std::tuple<int, int, std::int64_t>, int>;

bool may_be_equal(const Payload& a, const Payload& b) {
  return a.bytes == b.bytes && a.sample == b.sample &&
         (a.digest == b.digest || a.digest == 0 || b.digest == 0);
}

std::optional<int> find_sender(const JobRecord& trace, const SendIndex& index, int rank,
                               const Payload& received, std::int64_t arrived) {
  const int reach = received.is_telling() ? farthest_overtaking : 0;
  for (int step = 0; step <= 2 * reach; ++step) {
    const int shift = step % 2 == 0 ? step / 2 : -(step + 1) / 2;
    if (received.ordinal + shift >= arrived) continue;
    const auto found = index.find({received.peer, rank, received.ordinal + shift});
    if (found != index.end() && may_be_equal(trace.sends[found->second].payload, received)) {
      return found->second;
    }
  }
  return std::nullopt;
}

struct Matches {
  std::vector<Source> in_place;
  std::optional<Source> copied;
  std::vector<Payload> lost;
};

Matches match_receipts(const JobRecord& trace, const SendIndex& index, const TracedSend& send) {
  Matches matches;
  for (const auto& [received, overlaps, arrived] : send.receipts) {
    if (!index.contains({received.peer, send.rank, received.ordinal})) {
      if (overlaps || may_be_equal(received, send.payload)) matches.lost.push_back(received);
      continue;
    }
    // A copy is judged by what is being sent, since the receive buffer may have been reused.
    Payload content = overlaps ? received : send.payload;
    content.peer = received.peer;
    content.ordinal = received.ordinal;
    const auto sender = find_sender(trace, index, send.rank, content, arrived);
    if (!sender) continue;
    const bool proven =
        content.is_telling() && content.digest != 0 && trace.sends[*sender].payload.digest != 0;
    if (overlaps) {
      matches.in_place.push_back({*sender, received.address - send.payload.address, proven});
    } else if (content.is_telling()) {
      matches.copied = {*sender, 0, proven};
    }
  }
  return matches;
}

// Depth first, with a stack of our own because a chain can be as long as the record.
std::vector<int> order_causally(const JobRecord& trace, std::vector<std::vector<Source>>& sources) {
  enum class State { waiting, open, placed };
  std::vector<State> states(trace.sends.size(), State::waiting);
  std::vector<int> order;
  const auto waiting_cause = [&](int send) -> std::optional<int> {
    const bool has_earlier = send > 0 && trace.sends[send - 1].rank == trace.sends[send].rank;
    if (has_earlier && states[send - 1] == State::waiting) return send - 1;
    for (const auto& source : sources[send]) {
      if (states[source.send] == State::waiting) return source.send;
    }
    return std::nullopt;
  };
  for (int first = 0; first < std::ssize(trace.sends); ++first) {
    if (states[first] != State::waiting) continue;
    for (std::vector<int> stack{first}; !stack.empty();) {
      const int send = stack.back();
      states[send] = State::open;
      if (const auto cause = waiting_cause(send)) {
        stack.push_back(*cause);
        continue;
      }
      // Only a wrong match can close a cycle.
      std::erase_if(sources[send],
                    [&](const Source& source) { return states[source.send] == State::open; });
      states[send] = State::placed;
      order.push_back(send);
      stack.pop_back();
    }
  }
  return order;
}

}  // namespace

Forwarding find_forwarding(const JobRecord& trace) {
  SendIndex index;
  for (int i = 0; i < std::ssize(trace.sends); ++i) {
    const TracedSend& send = trace.sends[i];
    index[{send.rank, send.payload.peer, send.payload.ordinal}] = i;
  }
  std::vector<Matches> matches;
  // Equal content shows a copy only when one rank alone came up with it.
  std::map<std::uint64_t, std::set<int>> authors;
  for (const auto& send : trace.sends) {
    const Matches& found = matches.emplace_back(match_receipts(trace, index, send));
    if (found.in_place.empty() && !found.copied && found.lost.empty()) {
      authors[send.payload.sample].insert(send.rank);
    }
  }
  Forwarding forwarding;
  for (size_t i = 0; i < matches.size(); ++i) {
    auto& sources = forwarding.sources.emplace_back(std::move(matches[i].in_place));
    if (sources.empty() && matches[i].copied &&
        authors[trace.sends[i].payload.sample].size() <= 1) {
      sources.push_back(*matches[i].copied);
    }
    std::sort(sources.begin(), sources.end(),
              [](const Source& a, const Source& b) { return a.offset < b.offset; });
    forwarding.lost_sources.push_back(std::move(matches[i].lost));
  }
  forwarding.causal_order = order_causally(trace, forwarding.sources);
  return forwarding;
}

}  // namespace hatmpi
