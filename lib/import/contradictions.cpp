#include "import/contradictions.hpp"

#include <fmt/format.h>

namespace hatmpi {
namespace {

// The quickest adapters take 0.6 us one way, and TCP takes over 10.
constexpr double least_latency_us = 0.5;
constexpr double most_rdma_latency_us = 10;
constexpr double least_share_of_the_rate = 0.2;

}  // namespace

Text contradiction_between_nodes(const LogTable& table, Send send, bool is_eager,
                                 const Machine& machine) {
  if (table.times.empty()) return std::nullopt;
  const auto [smallest, latency] = *table.times.begin();
  const bool shows_latency = send == Send::blocking && smallest <= KiB;
  if (shows_latency && latency < least_latency_us)
    return fmt::format(
        "{:g} us is quicker than any network, so the two ranks shared a node; give --path intra",
        latency);
  const Quantity rate = machine.fabric.rate_gbps;
  if (!rate || machine.fabric.kind.value_or(FabricKind::tcp) == FabricKind::tcp)
    return std::nullopt;
  double gbps = 0;
  for (const auto& [bytes, time] : table.times) {
    if (bytes >= MiB) gbps = std::max(gbps, 8e-3 * static_cast<double>(bytes) / time);
  }
  Strings figures;
  // EFA's own latency is that of TCP.
  if (shows_latency && latency > most_rdma_latency_us && has_rdma_fabric(machine))
    figures.push_back(fmt::format("{:g} us", latency));
  if (gbps > 0 && gbps < least_share_of_the_rate * *rate && !is_eager)
    figures.push_back(fmt::format("{:.0f} Gb/s", gbps));
  if (figures.empty()) return std::nullopt;
  return fmt::format("{} {} not fit {} at {:g} Gb/s, so the run probably used TCP",
                     join(figures, " and "), figures.size() > 1 ? "do" : "does",
                     fabric_title(machine), *rate);
}

}  // namespace hatmpi
