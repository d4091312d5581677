#include "probe/fabric.hpp"

#include <fmt/format.h>

#include <set>
#include <tuple>

namespace hatmpi {
namespace {

constexpr int mellanox_vendor = 0x02c9;
constexpr int mellanox_pci_vendor = 0x15b3;
constexpr int amazon_vendor = 0x1d0f;

Text mellanox_adapter(std::int64_t part_id) {
  static const std::map<std::int64_t, std::string> names{
      {4099, "ConnectX-3"},    {4103, "ConnectX-3 Pro"}, {4113, "Connect-IB"},
      {4115, "ConnectX-4"},    {4117, "ConnectX-4 Lx"},  {4119, "ConnectX-5"},
      {4121, "ConnectX-5 Ex"}, {4123, "ConnectX-6"},     {4125, "ConnectX-6 Dx"},
      {4127, "ConnectX-6 Lx"}, {4129, "ConnectX-7"},     {4131, "ConnectX-8"},
      {41682, "BlueField"},    {41686, "BlueField-2"},   {41692, "BlueField-3"}};
  // One id serves the virtual functions of every adapter since ConnectX-6 Dx.
  if (part_id == 4126) return std::nullopt;
  // An earlier virtual function has the id after its adapter's.
  for (const auto id : {part_id, part_id - 1}) {
    if (const auto found = names.find(id); found != names.end()) return found->second;
  }
  return fmt::format("MT{}", part_id);
}

std::optional<FabricKind> kind_of(const Port& port, const DeviceIdentity& identity) {
  const auto named = [&](std::initializer_list<std::string_view> prefixes) {
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [&](auto prefix) { return port.device.starts_with(prefix); });
  };
  // QLogic's InfiniBand cards share the vendor id that Omni-Path uses.
  const bool intel_hfi = identity.vendor_id == 0x8086 && identity.part_id == 0x24f0;
  if (named({"hfi", "opa"}) || intel_hfi ||
      (identity.vendor_id == 0x1175 && !named({"qib", "ib"}))) {
    return FabricKind::omnipath;
  }
  const std::string layer = lower(port.link_layer.value_or(""));
  if (named({"efa"}) || identity.vendor_id == amazon_vendor ||
      (named({"rdmap"}) && layer != "ethernet")) {
    return FabricKind::efa;
  }
  if (identity.is_iwarp || named({"i40iw", "iwp", "cxgb", "siw", "nes"})) return FabricKind::iwarp;
  if (layer == "ethernet" || named({"roce", "rxe", "bnxt_re", "mlx5_bond"}))
    return FabricKind::roce;
  if (layer == "infiniband" || layer == "ib" || (layer.empty() && named({"qib", "ibp"}))) {
    return FabricKind::infiniband;
  }
  return std::nullopt;
}

template <typename Value>
void take_if_known(std::optional<Value>& to, const std::optional<Value>& from) {
  if (from) to = from;
}

}  // namespace

void identify(Port& port, const DeviceIdentity& identity) {
  port.kind = kind_of(port, identity);
  const std::int64_t vendor = identity.vendor_id.value_or(0);
  const bool mellanox =
      vendor == mellanox_vendor || vendor == mellanox_pci_vendor || port.device.starts_with("mlx");
  if (mellanox && identity.part_id.value_or(0) > 0)
    port.adapter = mellanox_adapter(*identity.part_id);
}

void identify_by_lid(Port& port, Count lid) {
  if (port.kind || !port.is_active() || !lid) return;
  port.kind = *lid != 0 ? FabricKind::infiniband : FabricKind::roce;
}

Quantity link_rate(int width_code, int speed_code) {
  static const std::map<int, double> lanes{{1, 1}, {2, 4}, {4, 8}, {8, 12}, {16, 2}};
  static const std::map<int, double> lane_gbps{{1, 2.5}, {2, 5},   {4, 10},    {8, 10},   {16, 14},
                                               {32, 25}, {64, 50}, {128, 100}, {256, 200}};
  if (!lanes.contains(width_code) || !lane_gbps.contains(speed_code)) return std::nullopt;
  return lanes.at(width_code) * lane_gbps.at(speed_code);
}

void sum_up_fabric(Machine& machine) {
  // By length first, so that mlx5_2 comes before mlx5_10.
  std::sort(machine.ports.begin(), machine.ports.end(), [](const Port& a, const Port& b) {
    return std::tuple(a.device.size(), a.device, a.number) <
           std::tuple(b.device.size(), b.device, b.number);
  });
  std::vector<Port> active;
  std::copy_if(machine.ports.begin(), machine.ports.end(), std::back_inserter(active),
               [](const Port& port) { return port.is_active() && port.kind; });
  if (active.empty()) return;
  const Port best =
      *std::min_element(active.begin(), active.end(), [](const Port& a, const Port& b) {
        return std::pair(a.kind, -a.rate_gbps.value_or(0)) <
               std::pair(b.kind, -b.rate_gbps.value_or(0));
      });
  auto& fabric = machine.fabric;
  fabric.kind = best.kind;
  fabric.ports = std::count_if(active.begin(), active.end(),
                               [&](const Port& port) { return port.kind == best.kind; });
  take_if_known(fabric.rate_gbps, best.rate_gbps);
  take_if_known(fabric.mtu, best.mtu);
  take_if_known(fabric.firmware, best.firmware);
  take_if_known(fabric.adapter, best.adapter);
  take_if_known(fabric.pcie_gbps, best.pcie_gbps);
}

Strings port_warnings(const Machine& machine) {
  Strings warnings;
  for (const auto& port : machine.ports) {
    if (!port.is_active()) {
      warnings.push_back(fmt::format("port {} is {}, so it does not count", port_name(port),
                                     port.state.value_or("in an unknown state")));
    } else if (port.kind == FabricKind::roce && machine.fabric.kind == FabricKind::infiniband) {
      warnings.push_back(fmt::format(
          "port {} is RoCE beside InfiniBand, and UCX may use both; set UCX_NET_DEVICES as jobs do",
          port_name(port)));
    } else if (port.kind && port.kind == machine.fabric.kind && port.rate_gbps &&
               port.rate_gbps < machine.fabric.rate_gbps) {
      warnings.push_back(fmt::format("port {} runs at {:g} Gb/s, slower than the others",
                                     port_name(port), *port.rate_gbps));
    } else if (!port.kind) {
      warnings.push_back(
          fmt::format("port {} has no known link layer, so it does not count", port_name(port)));
    }
  }
  return warnings;
}

}  // namespace hatmpi
