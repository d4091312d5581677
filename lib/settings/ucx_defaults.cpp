#include "settings/ucx_defaults.hpp"

#include <cmath>

#include "machine/site_defaults.hpp"
#include "openmpi/releases.hpp"

namespace hatmpi {
namespace {

// UCX favours rendezvous by 1%.
constexpr double rendezvous_discount = 0.99;
constexpr double fragment_bytes = 8254;

// As UCX estimates one port for one rank, in seconds and bytes.
struct LinkEstimate {
  double latency = 0;
  double overhead = 0;
  double bandwidth = 0;
  // Rendezvous uses this many lanes, on this many adapters. Eager uses one.
  double lanes = 1;
  double adapters = 1;
};

// UCX goes by the speed of a lane. Where the lanes are unknown, 200 Gb/s on an adapter that has NDR
// is taken for two of those.
bool has_ndr_lanes(const Machine& machine) {
  const auto& fabric = machine.fabric;
  const bool has_ndr =
      fabric.kind == FabricKind::infiniband &&
      contains(std::array{"ConnectX-7", "ConnectX-8", "BlueField-3"}, fabric.adapter.value_or(""));
  return *fabric.rate_gbps >= 100.0 * static_cast<double>(fabric.lanes.value_or(has_ndr ? 2 : 4));
}

// By the rate of a whole port: its latency, and the share of that rate which carries data.
std::pair<double, double> speed_class(double gbps, bool is_roce, bool is_ndr) {
  if (gbps < 10 || (gbps == 10 && !is_roce)) return {5000e-9, 0.8};
  if (gbps == 20) return {2500e-9, 0.8};
  if (gbps == 10 || gbps == 40) return {1300e-9, is_roce ? 1 : 0.8};
  if (gbps == 56) return {700e-9, 0.974};
  return {600e-9, is_ndr ? 0.97 : 1};
}

LinkEstimate estimate_link(const Machine& machine, const Shape& job, const Version& ucx) {
  const auto& fabric = machine.fabric;
  const Strings& transports = machine.stack.transports;
  const bool is_roce = fabric.kind == FabricKind::roce;
  const bool has_mlx5 = transports.empty() || contains(transports, "rc_mlx5");
  const bool has_dc = transports.empty() || contains(transports, "dc_mlx5");
  const bool is_ndr = has_ndr_lanes(machine);
  const auto [latency, data_share] = speed_class(*fabric.rate_gbps, is_roce, is_ndr);
  const double packet = std::min(static_cast<double>(fabric.mtu.value_or(4096)), 4096.0);
  const double gbps =
      std::min(*fabric.rate_gbps * data_share * packet / (packet + (is_roce ? 90 : 44)),
               fabric.pcie_gbps.value_or(1e9));
  // RC costs a nanosecond for each endpoint, and DC sixty in all.
  const double per_endpoint = 1e-9 * (has_dc ? std::min(job.ranks, 60) : job.ranks);
  // UCX adds ten nanoseconds for each unit of NUMA distance. A rank beside the adapter is at 10.
  const double to_memory = has_mlx5 && ucx >= Version{1, 15} ? 100e-9 : 0;
  const auto rails = std::max<std::int64_t>(
      parse_integer(machine.stack.ucx_rndv_rails.value_or("")).value_or(2), 1);
  const auto adapters = static_cast<double>(std::min(fabric.ports.value_or(1), rails));
  return {latency + (is_roce ? 200e-9 : 0) + per_endpoint + to_memory, has_mlx5 ? 40e-9 : 75e-9,
          gbps * 1e9 / 8, is_ndr && rails > 1 ? std::max(adapters, 2.0) : adapters, adapters};
}

// The old engine sets rendezvous' extra messages against what it saves on each byte.
double crossing_in_v1(const LinkEstimate& link, double copy_bandwidth) {
  constexpr double registration = 180e-9;
  const double extra = rendezvous_discount * (link.lanes * registration +
                                              link.adapters * (2 * link.latency + link.overhead) +
                                              2 * link.latency + 2 * link.overhead) -
                       registration - link.overhead;
  const double eager =
      std::max(1 / link.bandwidth + link.overhead / fragment_bytes, 1 / copy_bandwidth);
  return extra / (eager - rendezvous_discount / (link.lanes * link.bandwidth));
}

// The new one takes eager for a pipeline of the wire and the receiver's copy, in which the first
// fragment pays for both. The fixed overhead is fitted to what UCX 1.22 computes.
double crossing_in_v2(const LinkEstimate& link, double copy_bandwidth, const Version& ucx) {
  // 1.18 forgets the discount, so there it stays eager for good where the wire is the limit.
  const double discount =
      ucx >= ucx_that_may_stay_eager && ucx < Version{1, 19} ? 1 : rendezvous_discount;
  constexpr double overheads = 1.53e-6;
  const double copy = 1 / copy_bandwidth + 50e-9 / fragment_bytes;
  const double wire = 1 / link.bandwidth;
  const double extra = 2 * discount * link.latency + overheads + link.lanes * link.overhead -
                       fragment_bytes * std::min(copy, wire);
  return extra / (std::max(copy, wire) - discount * wire / link.lanes);
}

// UCX_RNDV_THRESH is one size, or one for each path.
std::optional<Bytes> sites_threshold(const Machine& machine) {
  for (const auto& part : split(machine.stack.ucx_rndv_thresh.value_or(""), ",")) {
    const std::string value = replace_all(lower(part), "inter:", "");
    if (const auto bytes = value == "inf" ? max_message_bytes : parse_bytes(value)) return bytes;
  }
  return std::nullopt;
}

}  // namespace

Text ucx_engine_of(const Machine& machine) {
  if (machine.stack.ucx_protocols) return machine.stack.ucx_protocols;
  const auto ucx = ucx_of(machine);
  if (!ucx) return std::nullopt;
  return *ucx >= ucx_with_protocols_v2 ? "v2" : "v1";
}

Bytes default_blocking_threshold(const Machine& machine) {
  return sites_threshold(machine).value_or(
      parse_bytes(machine.stack.ucx_rndv_send_nbr_thresh.value_or(""))
          .value_or(ucx_default_blocking_threshold));
}

std::optional<Bytes> default_nonblocking_threshold(const Machine& machine, const Shape& job) {
  if (!has_rdma_fabric(machine) || !machine.fabric.rate_gbps) return std::nullopt;
  if (const auto set = sites_threshold(machine)) return set;
  const bool is_v1 = ucx_engine_of(machine) == "v1";
  const bool is_amd = has_text(lower(machine.cpu.model.value_or("")), "amd");
  const Version ucx = ucx_of(machine).value_or(Version{1, 22});
  const bool copies_faster = !is_v1 && ucx >= (is_amd ? Version{1, 16} : Version{1, 15});
  const double copy_bandwidth = (copies_faster ? 7000.0 : is_amd ? 5008.0 : 5800.0) * MiB;
  LinkEstimate link = estimate_link(machine, job, ucx);
  // The ranks of a node share the port, but from UCX 1.20 the new engine counts at most eight.
  link.bandwidth /=
      is_v1 || ucx < Version{1, 20} ? job.ranks_per_node() : std::min(job.ranks_per_node(), 8);
  const double crossing =
      is_v1 ? crossing_in_v1(link, copy_bandwidth) : crossing_in_v2(link, copy_bandwidth, ucx);
  return std::llround(std::clamp(crossing, fragment_bytes, static_cast<double>(max_message_bytes)));
}

}  // namespace hatmpi
