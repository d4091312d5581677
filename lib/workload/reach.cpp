#include "workload/reach.hpp"

#include <fmt/format.h>

namespace hatmpi {
namespace {

double seconds_on_wire(const Profile& profile, Path path, double bytes, double steps) {
  const auto link = profile.links.find(path);
  if (link == profile.links.end()) return 0;
  // A node's ranks share its link.
  const int senders = path == Path::inter ? profile.world.nodes : profile.world.ranks;
  return bytes / senders / link->second.bytes_per_second + steps * link->second.latency_seconds;
}

// What must enter each node, or each rank on one node, whatever the algorithm.
double seconds_on_wire(const Profile& profile, const CollectiveUsage& row) {
  const Path path = row.shape.nodes > 1 ? Path::inter : Path::intra;
  const double parts = path == Path::inter ? row.shape.nodes : row.shape.ranks;
  const double own = row.shape.ranks / parts;
  const double others = row.shape.ranks - own;
  const std::string name = name_of(row.collective);
  const double blocks = name.starts_with("alltoall")                            ? own * others
                        : row.collective == Collective::reduce_scatter          ? 1 - 1 / parts
                        : has_text(name, "gather") || has_text(name, "scatter") ? others
                                                                                : 1;
  return seconds_on_wire(
      profile, path, blocks * parts * static_cast<double>(row.usage.bytes),
      static_cast<double>(row.usage.calls) * row.shape.ranks / profile.world.ranks);
}

// One rank can wait while the bytes of others are on the wire.
double avoidable(const Usage& usage, double on_wire) {
  return std::max(usage.seconds - std::max(usage.waiting_seconds, on_wire), 0.0);
}

}  // namespace

std::vector<MessageUsage> credit_to_sends(const std::vector<MessageUsage>& rows) {
  struct Range {
    double sends = 0;
    Usage receiving;
  };
  std::map<std::pair<Path, Bytes>, Range> ranges;
  for (const auto& [path, send, usage] : rows) {
    Range& range = ranges[{path, usage.min_bytes}];
    range.sends += static_cast<double>(usage.calls);
    if (usage.calls > 0) continue;
    range.receiving.seconds += usage.seconds;
    range.receiving.waiting_seconds += usage.waiting_seconds;
  }
  std::vector<MessageUsage> credited;
  for (MessageUsage row : rows) {
    if (row.usage.calls == 0) continue;
    const Range& range = ranges.at({row.path, row.usage.min_bytes});
    const double share = static_cast<double>(row.usage.calls) / range.sends;
    row.usage.seconds += share * range.receiving.seconds;
    row.usage.waiting_seconds += share * range.receiving.waiting_seconds;
    credited.push_back(row);
  }
  return credited;
}

bool is_reachable(const CollectiveUsage& row, bool blocking) {
  return row.shape.ranks > 1 &&
         (blocking ? takes_rules(row.collective) : nonblocking_traffic(row.collective).has_value());
}

bool is_reachable(const MessageUsage& row, const Text& pml) {
  return pml.value_or("ucx") == "ucx" && row.usage.max_bytes >= protocol_sizes().front();
}

double reachable_seconds(const Profile& profile) {
  double seconds = 0;
  for (const auto& row : profile.collectives)
    seconds += is_reachable(row, true) ? row.usage.seconds : 0;
  for (const auto& row : profile.nonblocking_collectives)
    seconds += is_reachable(row, false) ? row.usage.seconds : 0;
  for (const auto& row : profile.point_to_point)
    seconds += is_reachable(row, profile.pml) ? row.usage.seconds : 0;
  return std::min(seconds, profile.mpi_seconds);
}

double avoidable_seconds(const Profile& profile) {
  double seconds = 0;
  for (const bool blocking : {true, false}) {
    for (const auto& row : blocking ? profile.collectives : profile.nonblocking_collectives) {
      if (is_reachable(row, blocking))
        seconds += avoidable(row.usage, seconds_on_wire(profile, row));
    }
  }
  for (const auto& row : profile.point_to_point) {
    const auto bytes = static_cast<double>(row.usage.bytes);
    if (is_reachable(row, profile.pml))
      seconds += avoidable(row.usage, seconds_on_wire(profile, row.path, bytes, 0));
  }
  return std::min(seconds, profile.mpi_seconds);
}

std::string ceiling_text(const Profile& profile) {
  const auto share_of = [&](double seconds) {
    return std::min(seconds / std::max(profile.wall_seconds, 1e-9), 0.999);
  };
  const double share = share_of(avoidable_seconds(profile));
  std::string text = fmt::format(
      "the application spends {:.1f}% of its time in MPI and {:.1f}% in calls that tuning "
      "reaches{}, "
      "so tuning them cannot make it more than {:.2f}x faster",
      100 * profile.mpi_share(), 100 * share_of(reachable_seconds(profile)),
      profile.links.empty()
          ? ""
          : fmt::format("; without waiting and time on the wire that is {:.1f}%", 100 * share),
      1 / (1 - share));
  if (profile.pml.value_or("ucx") == "ucx" || profile.point_to_point.empty()) return text;
  return fmt::format(
      "{}; its messages went through the {} pml, which only 'hatmpi tune --stack' can replace",
      text, *profile.pml);
}

}  // namespace hatmpi
