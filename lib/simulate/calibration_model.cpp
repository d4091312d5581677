#include "simulate/calibration_model.hpp"

#include <deque>
#include <queue>
#include <utility>

namespace hatmpi {

QuickTimer::QuickTimer(const Schedule& schedule, int ranks_per_node)
    : ranks_per_node_(ranks_per_node), peers_at_once_(schedule.peers_at_once) {
  std::map<std::pair<int, int>, std::deque<int>> unreceived;
  std::map<Bytes, int> size_index;
  for (int rank = 0; rank < std::ssize(schedule.ranks); ++rank) {
    auto& steps = ranks_.emplace_back();
    for (const auto& instruction : schedule.ranks[rank]) {
      steps.push_back({instruction, static_cast<int>(messages_.size())});
      if (instruction.kind != Instruction::Kind::send) continue;
      const auto [size, is_new] = size_index.try_emplace(instruction.bytes, sizes_.size());
      if (is_new) sizes_.push_back(instruction.bytes);
      unreceived[{rank, instruction.peer}].push_back(steps.back().message);
      messages_.push_back({rank, instruction.peer, size->second});
    }
  }
  for (int rank = 0; rank < std::ssize(schedule.ranks); ++rank) {
    for (auto& step : ranks_[rank]) {
      if (step.instruction.kind != Instruction::Kind::receive) continue;
      auto& queue = unreceived[{step.instruction.peer, rank}];
      step.message = queue.at(0);
      queue.pop_front();
    }
  }
}

// A discrete-event simulation in which each node's memory, and each direction of its adapter, is
// shared equally by the messages on it.
class QuickRun {
 public:
  QuickRun(const QuickTimer& timer, const Platform& platform, const std::vector<double>& slowness)
      : timer_(timer),
        platform_(platform),
        slowness_(slowness),
        ranks_(timer.ranks_.size()),
        messages_(timer.messages_.size()),
        links_(3 * slowness.size()) {
    const double crowding =
        platform.crowding(timer.peers_at_once_,
                          Shape::packed(static_cast<int>(ranks_.size()), timer.ranks_per_node_));
    for (const Bytes bytes : timer.sizes_) {
      transfer_.push_back({platform.paths[0].transfer_time(bytes),
                           crowding * platform.paths[1].transfer_time(bytes)});
    }
  }

  double time() {
    for (int rank = 0; rank < std::ssize(ranks_); ++rank) {
      ranks_[rank].clock = platform_.call_overhead;
      advance(rank);
    }
    while (!events_.empty()) {
      const Event event = events_.top();
      events_.pop();
      if (event.version == 0)
        enter_links(event.subject, event.time);
      else if (event.version == links_[event.subject].version)
        leave_link(event.subject, event.time);
    }
    std::vector<double> finished;
    for (const auto& rank : ranks_) finished.push_back(rank.clock);
    return platform_.call_time(finished);
  }

 private:
  template <typename Value>
  using EarliestFirst = std::priority_queue<Value, std::vector<Value>, std::greater<>>;

  // A message reaches its links, or with a version, a link finishes its next message.
  struct Event {
    double time;
    int subject;
    int version;
    bool operator>(const Event& other) const { return time > other.time; }
  };
  struct RankState {
    size_t next = 0;
    double clock = 0;
    int unfinished = 0;
    double last_finish = 0;
    double owed = 0;
  };
  struct MessageState {
    // Negative until it happens.
    double sent = -1, posted = -1, arrived = -1;
    int links = 0;
  };
  struct Link {
    // The service that every message on the link has had, up to `updated`.
    double served = 0, updated = 0, rate = 0;
    int version = 0;
    EarliestFirst<std::pair<double, int>> done_at;
  };

  int node_of(int rank) const { return rank / timer_.ranks_per_node_; }
  Path path_of(const QuickTimer::Message& message) const {
    return node_of(message.from) == node_of(message.to) ? Path::intra : Path::inter;
  }
  bool is_eager(int message) const {
    return timer_.sizes_[timer_.messages_[message].size] < platform_.threshold;
  }

  void launch(int index, double time) {
    const auto& message = timer_.messages_[index];
    const double latency = platform_.latency(path_of(message), timer_.sizes_[message.size]);
    events_.push({time + latency * slowness_[node_of(message.from)], index, 0});
  }

  void start(RankState& rank, const QuickTimer::Step& step, double overhead) {
    MessageState& message = messages_[step.message];
    const bool eager = is_eager(step.message);
    if (step.instruction.kind == Instruction::Kind::send) {
      message.sent = rank.clock += overhead;
      if (eager) return launch(step.message, message.sent);
    } else {
      message.posted = rank.clock;
      rank.owed += overhead;
    }
    if (message.arrived < 0) ++rank.unfinished;
    rank.last_finish = std::max(rank.last_finish, message.arrived);
    if (!eager && message.sent >= 0 && message.posted >= 0) {
      launch(step.message, std::max(message.sent, message.posted));
    }
  }

  void advance(int index) {
    RankState& rank = ranks_[index];
    const double slowness = slowness_[node_of(index)];
    for (const auto& steps = timer_.ranks_[index]; rank.next < steps.size(); ++rank.next) {
      const auto& step = steps[rank.next];
      const auto kind = step.instruction.kind;
      if (kind == Instruction::Kind::send || kind == Instruction::Kind::receive) {
        start(rank, step,
              slowness * platform_.costs(path_of(timer_.messages_[step.message])).overhead);
      } else if (kind != Instruction::Kind::wait) {
        rank.clock += slowness * platform_.work(step.instruction);
      } else if (rank.unfinished > 0) {
        return;
      } else {
        rank.clock = std::max(rank.clock, rank.last_finish) + std::exchange(rank.owed, 0);
      }
    }
  }

  Link& catch_up(int index, double time) {
    Link& link = links_[index];
    link.served += (time - std::exchange(link.updated, time)) * link.rate;
    return link;
  }

  void plan_next(int index) {
    Link& link = links_[index];
    if (link.done_at.empty()) return;
    const double lanes = platform_.costs(index % 3 == 0 ? Path::intra : Path::inter).lanes;
    link.rate = std::min(1.0, lanes / static_cast<double>(link.done_at.size()));
    events_.push({link.updated + (link.done_at.top().first - link.served) / link.rate, index,
                  ++link.version});
  }

  void enter_links(int index, double time) {
    const auto& message = timer_.messages_[index];
    const Path path = path_of(message);
    const double work =
        transfer_[message.size][static_cast<size_t>(path)] * slowness_[node_of(message.from)];
    const auto enter = [&](int link_index) {
      Link& link = catch_up(link_index, time);
      link.done_at.emplace(link.served + work, index);
      ++messages_[index].links;
      plan_next(link_index);
    };
    if (path == Path::intra) return enter(3 * node_of(message.from));
    enter(3 * node_of(message.from) + 1);
    enter(3 * node_of(message.to) + 2);
  }

  void leave_link(int link_index, double time) {
    Link& link = catch_up(link_index, time);
    const int index = link.done_at.top().second;
    link.done_at.pop();
    plan_next(link_index);
    MessageState& message = messages_[index];
    if (--message.links > 0) return;
    message.arrived = time;
    const auto finish = [&](int rank) {
      ranks_[rank].last_finish = time;
      if (--ranks_[rank].unfinished == 0) advance(rank);
    };
    if (message.posted >= 0) finish(timer_.messages_[index].to);
    if (!is_eager(index)) finish(timer_.messages_[index].from);
  }

  const QuickTimer& timer_;
  const Platform& platform_;
  const std::vector<double>& slowness_;
  std::vector<RankState> ranks_;
  std::vector<MessageState> messages_;
  // Memory, outgoing and incoming, node by node.
  std::vector<Link> links_;
  std::vector<std::array<double, 2>> transfer_;
  EarliestFirst<Event> events_;
};

double QuickTimer::time(const Platform& platform, const std::vector<double>& slowness) const {
  return QuickRun(*this, platform, slowness).time();
}

}  // namespace hatmpi
