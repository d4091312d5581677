// Findings in the adapters and their links.
#include <fmt/format.h>

#include "machine/evidence.hpp"
#include "machine/ucx_choices.hpp"

namespace hatmpi::evidence_of {
namespace {

// Encoding and headers take up to a fifth of a port's nominal rate.
constexpr double least_pcie_share = 0.75;
// What UCX takes on RoCE v2.
constexpr int usual_traffic_class = 106;

std::vector<Port> ports_in_use(const Machine& machine) {
  const auto& fabric = machine.fabric;
  if (machine.ports.empty())
    return {{.kind = fabric.kind,
             .rate_gbps = fabric.rate_gbps,
             .adapter = fabric.adapter,
             .pcie_gbps = fabric.pcie_gbps,
             .lanes = fabric.lanes}};
  std::vector<Port> ports = machine.ports;
  std::erase_if(ports, [&](const Port& port) {
    return !port.can_carry_rdma() || port.kind != fabric.kind ||
           !ucx_may_use(machine, port_name(port));
  });
  return ports;
}

// The Lx and Dx adapters have only Ethernet, whatever link layer is reported for them.
bool is_infiniband(const Port& port) {
  return port.kind == FabricKind::infiniband && !port.adapter.value_or("").ends_with("Lx") &&
         !port.adapter.value_or("").ends_with("Dx");
}

std::string label_of(const Port& port) {
  return port.device.empty() ? "the port" : "the port " + port_name(port);
}

Count sites_number(const Machine& machine, const std::string& variable) {
  const auto found = machine.site_settings.find(variable);
  return found != machine.site_settings.end() ? parse_integer(found->second.value) : std::nullopt;
}

}  // namespace

Text one_lane(const Machine& machine) {
  for (const Port& port : ports_in_use(machine)) {
    if (is_infiniband(port) && port.lanes == 1)
      return label_of(port) + " runs InfiniBand on one lane";
  }
  return std::nullopt;
}

// An older switch makes a link one or two generations slower, and a failed training far more.
Text slow_link(const Machine& machine) {
  for (const Port& port : ports_in_use(machine)) {
    if (!is_infiniband(port) || !port.adapter || port.lanes == 1) continue;
    const bool is_early = port.adapter->starts_with("ConnectX-3") || port.adapter == "Connect-IB";
    const double too_slow = port.adapter->starts_with("MT") ? 0 : is_early ? 20 : 40;
    if (port.rate_gbps && *port.rate_gbps <= too_slow)
      return fmt::format("{} runs at {:g} Gb/s, far below what a {} can", label_of(port),
                         *port.rate_gbps, *port.adapter);
  }
  return std::nullopt;
}

Text narrow_pcie(const Machine& machine) {
  for (const Port& port : ports_in_use(machine)) {
    const double link =
        port.pcie_gbps.value_or(0) * static_cast<double>(port.pcie_slots.value_or(1));
    if (link > 0 && link < least_pcie_share * port.rate_gbps.value_or(0)) {
      return fmt::format("the PCIe link of {} carries {:g} Gb/s, well below the port's {:g}",
                         port.device.empty() ? "the adapter" : port.device, link, *port.rate_gbps);
    }
    if (port.pcie_downgrade && !port.pcie_slots)
      return fmt::format("the PCIe link of {} has only {} lanes", port.device,
                         *port.pcie_downgrade);
  }
  return std::nullopt;
}

Text shared_pcie(const Machine& machine) {
  std::map<std::string, std::vector<Port>> by_slot;
  for (const Port& port : ports_in_use(machine)) {
    if (port.pcie_slot && port.pcie_gbps) by_slot[*port.pcie_slot].push_back(port);
  }
  for (const auto& entry : by_slot) {
    Strings names;
    double rate = 0;
    for (const Port& port : entry.second) {
      names.push_back(port_name(port));
      rate += port.rate_gbps.value_or(0) / static_cast<double>(port.pcie_slots.value_or(1));
    }
    if (const double link = *entry.second[0].pcie_gbps;
        names.size() > 1 && link < least_pcie_share * rate)
      return fmt::format("the ports {} have {:g} Gb/s together, and share one PCIe link of {:g}",
                         join(names, " and "), rate, link);
  }
  return std::nullopt;
}

Text few_contexts(const Machine& machine) {
  if (contains(machine.system.symptoms, "psm_contexts"))
    return "ranks could not get a context on the Omni-Path adapter";
  const Count contexts = machine.system.psm_contexts;
  if (!contexts || *contexts >= cores_of(machine)) return std::nullopt;
  return fmt::format("the Omni-Path adapters have {} contexts for {} cores", *contexts,
                     cores_of(machine));
}

Text roce_gid(const Machine& machine) {
  const Strings& gids = machine.system.roce_v2_gids;
  const Count index = sites_number(machine, "UCX_IB_GID_INDEX");
  if (machine.fabric.kind != FabricKind::roce || !index || gids.empty() ||
      contains(gids, std::to_string(*index)))
    return std::nullopt;
  return fmt::format("UCX_IB_GID_INDEX is {}, but the RoCE v2 GIDs are {}", *index,
                     join(gids, ","));
}

Text lossy_roce(const Machine& machine) {
  const Strings& lossless = machine.system.lossless_priorities;
  if (machine.fabric.kind != FabricKind::roce || lossless.empty()) return std::nullopt;
  const auto traffic_class =
      sites_number(machine, "UCX_IB_TRAFFIC_CLASS").value_or(usual_traffic_class);
  // The top three bits give the priority, unless the site has mapped them anew.
  const std::string priority = std::to_string(traffic_class / 32);
  if (contains(lossless, priority)) return std::nullopt;
  return fmt::format("UCX's traffic class {} has priority {}, and flow control is on for {}",
                     traffic_class, priority, join(lossless, ","));
}

}  // namespace hatmpi::evidence_of
