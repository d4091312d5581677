#include "workload/reach.hpp"

#include <fmt/format.h>

namespace hatmpi {

std::vector<MessageUsage> credit_to_sends(const std::vector<MessageUsage>& rows) {
  struct Range {
    double sends = 0;
    double receiving_seconds = 0;
  };
  std::map<std::pair<Path, Bytes>, Range> ranges;
  for (const auto& [path, send, usage] : rows) {
    Range& range = ranges[{path, usage.min_bytes}];
    range.sends += static_cast<double>(usage.calls);
    if (usage.calls == 0) range.receiving_seconds += usage.seconds;
  }
  std::vector<MessageUsage> credited;
  for (MessageUsage row : rows) {
    if (row.usage.calls == 0) continue;
    const Range& range = ranges.at({row.path, row.usage.min_bytes});
    row.usage.seconds +=
        range.receiving_seconds * static_cast<double>(row.usage.calls) / range.sends;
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

std::string ceiling_text(const Profile& profile) {
  const double share =
      std::min(reachable_seconds(profile) / std::max(profile.wall_seconds, 1e-9), 0.999);
  std::string text = fmt::format(
      "the application spends {:.1f}% of its time in MPI and {:.1f}% in calls that tuning reaches, "
      "so tuning them cannot make it more than {:.2f}x faster",
      100 * profile.mpi_share(), 100 * share, 1 / (1 - share));
  if (profile.pml.value_or("ucx") == "ucx" || profile.point_to_point.empty()) return text;
  return fmt::format(
      "{}; its messages went through the {} pml, which only 'hatmpi tune --stack' can replace",
      text, *profile.pml);
}

}  // namespace hatmpi
