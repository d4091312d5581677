#include "workload/patterns.hpp"

#include <cmath>
#include <functional>
#include <set>

#include "workload/occurrences.hpp"
#include "workload/saving.hpp"
#include "workload/shapes.hpp"

namespace hatmpi {
namespace {

using Sends = std::vector<int>;

class DisjointSets {
 public:
  int find(int item) {
    for (auto up = parent_.find(item); up != parent_.end(); up = parent_.find(item)) {
      if (const auto above = parent_.find(up->second); above != parent_.end()) {
        up->second = above->second;
      }
      item = up->second;
    }
    return item;
  }
  void join(int a, int b) {
    a = find(a);
    b = find(b);
    if (a != b) parent_[std::max(a, b)] = std::min(a, b);
  }

 private:
  std::map<int, int> parent_;
};

std::string replacement_for(const Recognised& found) {
  std::string name = name_of(found.pattern);
  name[0] = static_cast<char>(std::toupper(name[0]));
  return "MPI_" + name + (found.uniform ? "" : "v");
}

class PatternFinder {
 public:
  PatternFinder(const JobRecord& trace, const Strings& call_sites)
      : trace_(trace),
        call_sites_(call_sites),
        forwarding_(find_forwarding(trace)),
        placement_(trace.node_of_ranks()),
        explained_(trace.sends.size()) {}

  // One pattern may be spread over several calls in the code, so the widest view comes first.
  std::vector<Finding> find() {
    DisjointSets linked;
    for (const int send : forwarding_.causal_order) {
      for (const auto& source : forwarding_.sources[send]) {
        linked.join(site_of(send).code, site_of(source.send).code);
      }
    }
    const auto function = [this](int send) { return trace_.code[site_of(send).code].function; };
    search([](int) { return Key{}; }, false);
    search([&](int send) { return Key{function(send), 0}; }, false);
    search([&](int send) { return Key{0, linked.find(site_of(send).code)}; }, false);
    // Sizes alone could cut a chance star out of random traffic, but hardly every pair.
    search([&](int send) { return Key{function(send), trace_.sends[send].payload.bytes}; }, true);
    search([&](int send) { return Key{0, site_of(send).code}; }, false);
    std::stable_sort(findings_.begin(), findings_.end(), [](const Finding& a, const Finding& b) {
      return a.estimated_saving_seconds > b.estimated_saving_seconds;
    });
    return findings_;
  }

 private:
  using Key = std::pair<std::uint64_t, std::int64_t>;

  const TracedSite& site_of(int send) const { return trace_.sites[trace_.sends[send].site]; }

  // How many of the program's sends one in the record stands for.
  double weight_of(int send) const {
    return static_cast<double>(site_of(send).sends) / static_cast<double>(site_of(send).logged);
  }

  // A pattern must explain all traffic among a connected set of ranks. That is what keeps a rank
  // and its neighbours in a halo exchange from passing for a scatter.
  void search(const std::function<Key(int)>& key_of, bool among_all_only) {
    std::map<std::pair<GroupId, Key>, Sends> batches;
    for (const int send : forwarding_.causal_order) {
      if (!explained_[send]) batches[{site_of(send).group, key_of(send)}].push_back(send);
    }
    for (const auto& batch : batches) {
      DisjointSets connected;
      for (const int send : batch.second) {
        connected.join(trace_.sends[send].rank, trace_.sends[send].payload.peer);
      }
      std::map<int, Sends> parts;
      for (const int send : batch.second) {
        parts[connected.find(trace_.sends[send].rank)].push_back(send);
      }
      for (const auto& part : parts) examine(part.second, among_all_only);
    }
  }

  void examine(const Sends& sends, bool among_all_only) {
    std::set<int> ranks;
    for (const int send : sends)
      ranks.insert({trace_.sends[send].rank, trace_.sends[send].payload.peer});
    const std::vector<int> members(ranks.begin(), ranks.end());
    for (const bool with_forwarding : {true, false}) {
      const Dataflow flow = follow_data(trace_, forwarding_, sends, with_forwarding);
      const auto found = recognise(flow, members);
      if (found && (!among_all_only || flow.data.size() == members.size()) &&
          (flow.depth > 1 || found->pattern != Collective::gather || all_send_alike(sends))) {
        for (const int send : sends) explained_[send] = true;
        return add(describe(*found, flow, members, sends));
      }
      if (flow.depth == 1) return;
    }
  }

  std::map<int, double> sends_by_rank(const Sends& sends) const {
    std::map<int, double> totals;
    for (const int send : sends) totals[trace_.sends[send].rank] += weight_of(send);
    return totals;
  }

  // Workers that report whenever they are done also send to one rank, but not equally often.
  bool all_send_alike(const Sends& sends) const {
    std::set<std::int64_t> totals;
    for (const auto& entry : sends_by_rank(sends)) totals.insert(std::llround(entry.second));
    return totals.size() == 1;
  }

  std::string route_of(const Sends& sends, int depth) const {
    if (depth == 1) return "direct";
    std::map<int, int> next;
    std::map<int, int> previous;
    for (const int send : sends) {
      const int from = trace_.sends[send].rank;
      const int to = trace_.sends[send].payload.peer;
      if (next.try_emplace(from, to).first->second != to) return "tree";
      if (previous.try_emplace(to, from).first->second != from) return "tree";
    }
    return "ring";
  }

  // A message's share of the time that all ranks spent on messages of its kind and size.
  double seconds_of(const TracedSend& send) const {
    const Path path = placement_.path_between(send.rank, send.payload.peer);
    Usage total;
    for (const auto& row : trace_.messages) {
      const Bytes bytes = send.payload.bytes;
      if (row.path != path || bytes < row.usage.min_bytes || bytes > row.usage.max_bytes) continue;
      total.calls += row.usage.calls;
      total.seconds += row.usage.seconds;
    }
    return total.seconds / static_cast<double>(std::max<std::int64_t>(total.calls, 1));
  }

  // The busiest rank's messages, or the longest chain of forwards if that takes longer.
  double cost_of(const Sends& sends, int depth, std::int64_t calls) const {
    std::map<std::pair<int, bool>, double> load;
    double total = 0;
    double busiest = 0;
    for (const int index : sends) {
      const TracedSend& send = trace_.sends[index];
      const double cost = message_cost(static_cast<double>(send.payload.bytes));
      total += cost;
      busiest = std::max({busiest, load[{send.rank, true}] += cost * weight_of(index),
                          load[{send.payload.peer, false}] += cost * weight_of(index)});
    }
    return std::max(busiest / static_cast<double>(calls),
                    depth * total / static_cast<double>(sends.size()));
  }

  Finding describe(const Recognised& found, const Dataflow& flow, const std::vector<int>& members,
                   const Sends& sends) const {
    Finding finding{found.pattern,
                    route_of(sends, flow.depth),
                    !found.proven,
                    {},
                    replacement_for(found),
                    static_cast<int>(members.size()),
                    placement_.kind_of(members),
                    found.bytes};
    const auto totals = sends_by_rank(sends);
    std::map<int, std::int64_t> calls;
    for (const auto& [origin, messages] : found.messages_per_call) {
      calls[origin] = messages > 0 ? std::max(std::llround(totals.at(origin) / messages), 1LL) : 1;
      finding.calls += calls[origin];
    }
    finding.occurrences = occurrences_of(trace_, sends, flow, found, members, calls);
    std::set<std::string> sites;
    for (const int send : sends) {
      sites.insert(call_sites_[site_of(send).code]);
      finding.seconds +=
          weight_of(send) * seconds_of(trace_.sends[send]) / placement_.world().ranks;
    }
    finding.call_sites.assign(sites.begin(), sites.end());
    const double ratio = collective_cost(found.pattern, finding.ranks, found.bytes) /
                         cost_of(sends, flow.depth, finding.calls);
    finding.estimated_saving_seconds = ratio < 0.99 ? finding.seconds * (1 - ratio) : 0;
    return finding;
  }

  // The rows of a grid that all run the same code are one finding.
  void add(const Finding& finding) {
    for (auto& other : findings_) {
      if (std::tie(other.replacement, other.route, other.call_sites, other.ranks, other.kind) !=
          std::tie(finding.replacement, finding.route, finding.call_sites, finding.ranks,
                   finding.kind)) {
        continue;
      }
      other.candidate = other.candidate || finding.candidate;
      other.calls += finding.calls;
      append(other.occurrences, finding.occurrences);
      other.seconds += finding.seconds;
      other.estimated_saving_seconds += finding.estimated_saving_seconds;
      return;
    }
    findings_.push_back(finding);
  }

  const JobRecord& trace_;
  const Strings& call_sites_;
  Forwarding forwarding_;
  Placement placement_;
  std::vector<bool> explained_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> find_patterns(const JobRecord& trace, const Strings& call_sites) {
  return PatternFinder(trace, call_sites).find();
}

}  // namespace hatmpi
