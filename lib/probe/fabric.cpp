#include "probe/fabric.hpp"

#include <fmt/format.h>

#include <set>
#include <tuple>

#include "machine/ucx_choices.hpp"

namespace hatmpi {
namespace {

constexpr int mellanox_vendor = 0x02c9;
constexpr int mellanox_pci_vendor = 0x15b3;
constexpr int amazon_vendor = 0x1d0f;
constexpr int cisco_pci_vendor = 0x1137;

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

// An NVSwitch board is managed through one ConnectX-7, whose four ports of 100 Gb/s end in the
// node.
void set_aside_nvswitch_ports(Machine& machine) {
  constexpr size_t management_ports = 4;
  std::map<std::string, std::vector<Port*>> by_adapter;
  for (auto& port : machine.ports) {
    if (port.system_guid && port.kind == FabricKind::infiniband && port.adapter == "ConnectX-7" &&
        port.rate_gbps.value_or(100) == 100)
      by_adapter[*port.system_guid].push_back(&port);
  }
  for (const auto& entry : by_adapter) {
    if (entry.second.size() < management_ports) continue;
    for (Port* port : entry.second) {
      if (contains(split(machine.stack.ucx_net_devices.value_or(""), ","), port_name(*port)))
        continue;
      port->kind.reset();
      port->why_not_for_mpi =
          "looks like an NVSwitch management port, as one of four at 100 Gb/s on one ConnectX-7";
    }
  }
}

// A Socket Direct card has a slot on each socket, and shows its port once for each.
void count_slots_of_cards(Machine& machine) {
  std::map<std::string, std::set<std::string>> slots;
  for (const Port& port : machine.ports) {
    if (port.system_guid && port.pcie_slot) slots[*port.system_guid].insert(*port.pcie_slot);
  }
  for (Port& port : machine.ports) {
    if (const auto count = std::ssize(slots[port.system_guid.value_or("")]); count > 1)
      port.pcie_slots = count;
  }
}

// Where UCX may use none, the hardware is still described, so that the fall-back to TCP is seen.
std::vector<Port> ports_for_mpi(const Machine& machine) {
  std::vector<Port> active = machine.ports;
  std::erase_if(active, [](const Port& port) { return !port.can_carry_rdma(); });
  std::vector<Port> chosen = active;
  std::erase_if(chosen, [&](const Port& port) { return !ucx_may_use(machine, port_name(port)); });
  return chosen.empty() ? active : chosen;
}

bool is_slower(const Port& port, const Machine& machine) {
  return port.rate_gbps && port.rate_gbps < machine.fabric.rate_gbps;
}

void sum_up_fabric(Machine& machine) {
  const std::vector<Port> ports = ports_for_mpi(machine);
  if (ports.empty()) return;
  const Port best = *std::min_element(ports.begin(), ports.end(), [](const Port& a, const Port& b) {
    return std::pair(a.kind, -a.rate_gbps.value_or(0)) <
           std::pair(b.kind, -b.rate_gbps.value_or(0));
  });
  auto& fabric = machine.fabric;
  fabric.kind = best.kind;
  fabric.rate_gbps = best.rate_gbps;
  fabric.mtu = best.mtu;
  fabric.lanes = best.lanes;
  fabric.firmware = best.firmware;
  fabric.adapter = best.adapter;
  fabric.pcie_gbps = best.pcie_gbps;
  fabric.ports = std::count_if(ports.begin(), ports.end(), [&](const Port& port) {
    return port.kind == best.kind && !is_slower(port, machine);
  });
}

Text remark_on(const Port& port, const Machine& machine) {
  const auto left_out = [](const std::string& reason) { return reason + ", so it does not count"; };
  if (!port.is_active()) return left_out("is " + port.state.value_or("in an unknown state"));
  if (!port.kind) return left_out(port.why_not_for_mpi.value_or("has no known link layer"));
  if (!ucx_may_use(machine, port_name(port))) return std::nullopt;
  if (port.kind == FabricKind::roce && machine.fabric.kind == FabricKind::infiniband)
    return "is RoCE beside InfiniBand, and UCX may use both; set UCX_NET_DEVICES as jobs do";
  if (port.kind == machine.fabric.kind && is_slower(port, machine))
    return left_out(fmt::format("runs at {:g} Gb/s, slower than the others", *port.rate_gbps));
  return std::nullopt;
}

}  // namespace

void identify(Port& port, const DeviceIdentity& identity) {
  const std::int64_t vendor = identity.vendor_id.value_or(0);
  if (vendor == cisco_pci_vendor || port.device.starts_with("usnic")) {
    port.why_not_for_mpi = "is Cisco's usNIC, an unknown kind of fabric to UCX and hatmpi";
    return;
  }
  if (has_text(port.device, "smi")) {
    port.why_not_for_mpi = "is an adapter's view for managing its planes, which UCX skips";
    return;
  }
  port.kind = kind_of(port, identity);
  const std::string guid =
      replace_all(replace_all(lower(identity.system_guid.value_or("")), "0x", ""), ":", "");
  if (guid.find_first_not_of('0') != std::string::npos) port.system_guid = guid;
  const bool mellanox =
      vendor == mellanox_vendor || vendor == mellanox_pci_vendor || port.device.starts_with("mlx");
  if (mellanox && identity.part_id.value_or(0) > 0)
    port.adapter = mellanox_adapter(*identity.part_id);
}

void DeviceIdentity::read_type(const std::string& type) {
  if (!type.starts_with("MT") || part_id) return;
  vendor_id = mellanox_vendor;
  part_id = parse_integer(type.substr(2));
}

void identify_by_lid(Port& port, Count lid) {
  if (port.kind || port.why_not_for_mpi || !port.is_active() || !lid) return;
  port.kind = *lid != 0 ? FabricKind::infiniband : FabricKind::roce;
}

// The first Slingshot had RoCE adapters, under the same interface names.
void note_slingshot(Machine& machine) {
  if (std::ranges::none_of(machine.ports, &Port::can_carry_rdma))
    machine.fabric.adapter = slingshot_adapter;
}

Count link_lanes(int width_code) {
  static const std::map<int, int> lanes{{1, 1}, {2, 4}, {4, 8}, {8, 12}, {16, 2}};
  return lanes.contains(width_code) ? Count(lanes.at(width_code)) : std::nullopt;
}

Quantity link_rate(int width_code, int speed_code) {
  const Count lanes = link_lanes(width_code);
  static const std::map<int, double> lane_gbps{{1, 2.5}, {2, 5},   {4, 10},    {8, 10},   {16, 14},
                                               {32, 25}, {64, 50}, {128, 100}, {256, 200}};
  if (!lanes || !lane_gbps.contains(speed_code)) return std::nullopt;
  return static_cast<double>(*lanes) * lane_gbps.at(speed_code);
}

Strings describe_fabric(Machine& machine) {
  // By length first, so that mlx5_2 comes before mlx5_10.
  std::sort(machine.ports.begin(), machine.ports.end(), [](const Port& a, const Port& b) {
    return std::tuple(a.device.size(), a.device, a.number) <
           std::tuple(b.device.size(), b.device, b.number);
  });
  set_aside_nvswitch_ports(machine);
  count_slots_of_cards(machine);
  sum_up_fabric(machine);
  Strings warnings;
  for (const auto& port : machine.ports) {
    if (const Text remark = remark_on(port, machine))
      warnings.push_back(fmt::format("port {} {}", port_name(port), *remark));
  }
  return warnings;
}

}  // namespace hatmpi
