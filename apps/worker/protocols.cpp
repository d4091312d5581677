#include "protocols.hpp"

#include <algorithm>
#include <array>

#include "timing.hpp"

namespace worker {
namespace {

struct Messages {
  std::vector<char> outgoing;
  std::vector<char> incoming;
  size_t bytes;
  size_t window;
};

// One way, so half of the round trip.
double ping_pong(UcxLink& link, Messages& messages, bool first, bool blocking) {
  const double start = MPI_Wtime();
  for (const bool sending : {first, !first}) {
    if (sending)
      link.send(messages.outgoing.data(), messages.bytes, blocking);
    else
      link.receive(messages.incoming.data(), messages.bytes);
    link.wait();
  }
  return (MPI_Wtime() - start) / 2;
}

// Per message, with a window of them in flight and one acknowledgement.
double stream(UcxLink& link, Messages& messages, bool first) {
  const double start = MPI_Wtime();
  for (size_t i = 0; i < messages.window; ++i) {
    if (first)
      link.send(messages.outgoing.data(), messages.bytes, false);
    else
      link.receive(messages.incoming.data(), messages.bytes);
  }
  link.wait();
  if (first)
    link.receive(messages.incoming.data(), 0);
  else
    link.send(messages.outgoing.data(), 0, true);
  link.wait();
  return (MPI_Wtime() - start) / static_cast<double>(messages.window);
}

Messages messages_of(size_t bytes) {
  // Enough in flight to fill the link, and little enough to stay quick on a slow one.
  const size_t window = std::clamp<size_t>((size_t{1} << 20U) / std::max<size_t>(bytes, 1), 4, 32);
  Messages messages{std::vector<char>(bytes + 1), std::vector<char>(bytes + 1), bytes, window};
  for (size_t i = 0; i < bytes; ++i) messages.outgoing[i] = static_cast<char>(i % 251 + 1);
  return messages;
}

}  // namespace

bool ProtocolBench::connect(const std::string& path, size_t link_count) {
  if (path != path_) {
    links_.clear();
    path_ = path;
    // The last rank of the next node, which has another core where nodes share a kernel.
    const int peer = path == "intra" ? 1 : 2 * placement_.ranks_per_node - 1;
    const bool member = world_rank() == 0 || world_rank() == peer;
    MPI_Comm_split(MPI_COMM_WORLD, member ? 0 : MPI_UNDEFINED, world_rank(), &pair_);
  }
  if (pair_ == MPI_COMM_NULL) return false;
  constexpr std::array thresholds{"", "inf", "0"};
  while (links_.size() < link_count) {
    links_.push_back(
        std::make_unique<UcxLink>(pair_, placement_.ranks_per_node, thresholds.at(links_.size())));
    Messages small = messages_of(2048);
    for (int i = 0; i < 300; ++i) ping_pong(*links_.back(), small, rank_in(pair_) == 0, true);
    links_.back()->settle();
  }
  return true;
}

void ProtocolBench::report_lanes(const Request& request) {
  if (connect(request.text("path"), 1)) reply("result lanes=" + links_[0]->lanes());
}

void ProtocolBench::measure(const Request& request) {
  if (!connect(request.text("path"), 3)) return;
  const bool first = rank_in(pair_) == 0;
  const bool windowed = request.text("send") == "windowed";
  const bool blocking = request.text("send") == "blocking";
  Messages messages = messages_of(request.number("bytes"));
  std::vector<Trial> trials;
  bool right = true;
  for (const auto& link : links_) {
    std::fill(messages.incoming.begin(), messages.incoming.end(), 0);
    ping_pong(*link, messages, first, blocking);
    link->settle();
    right = right && messages.incoming == messages.outgoing;
    trials.emplace_back([&, &used = *link](int iterations) {
      std::vector<double> seconds(iterations);
      for (double& taken : seconds) {
        note_progress();
        taken =
            windowed ? stream(used, messages, first) : ping_pong(used, messages, first, blocking);
        // Only the rank that starts a round sees all of it.
        if (!first) taken = 0;
      }
      used.settle();
      return seconds;
    });
  }
  right = reduce_max(right ? 0 : 1, pair_) == 0;
  Request paced = request;
  if (windowed)
    paced.fields["point_us"] =
        std::to_string(request.number("point_us") / static_cast<int>(messages.window));
  for (const auto& result : time_in_turns(trials, paced, pair_)) {
    reply("result samples=" + std::to_string(result.samples) + " right=" + (right ? "1" : "0") +
          " agreed=1 ran= times=" + comma_list(result.medians_us));
  }
}

}  // namespace worker
