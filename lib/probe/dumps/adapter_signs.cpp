#include "probe/dumps/adapter_signs.hpp"

#include "probe/fabric.hpp"
#include "probe/sysfs.hpp"
#include "support/regex.hpp"

namespace hatmpi {
namespace {

// The number after a label of lspci, such as "Width x".
Quantity number_after(const std::string& label, const std::string& line) {
  const size_t start = line.find(label);
  if (start == std::string::npos) return std::nullopt;
  const std::string rest = line.substr(start + label.size());
  return parse_number(rest.substr(0, rest.find_first_not_of("0123456789.")));
}

}  // namespace

bool AdapterSigns::read(const Strings& lines) {
  static const Regex device(R"(^ *([0-9a-f]+:)?[0-9a-f]{2}:[0-9a-f]{2}\.[0-7] )");
  static const Regex adapter(
      "(Infiniband|Fabric) controller|(Ethernet|Network) controller.*Mellanox");
  static const Regex slingshot(R"(\b(hsn|cxi)[0-9]+\b|FI_PROVIDER[=", ]+cxi|Cassini.*Slingshot)");
  bool any = false;
  static const Regex in_kernel_log(
      R"((mlx[45]_core|hfi1) .*: ([0-9]{1,4}\.[0-9]+) Gb/s available PCIe)");
  std::vector<Link>* links = nullptr;
  Quantity most_lanes;
  for (const auto& line : lines) {
    if (line.size() > 1024) continue;
    if (has_text(line, ".") && device.is_in(line))
      links = adapter.is_in(line) ? &links_[has_text(line, "Ethernet controller")] : nullptr;
    const Quantity lanes = number_after("Width x", line);
    if (has_text(line, "LnkCap:")) most_lanes = lanes;
    if (const Quantity rate = pcie_gbps_of(number_after("Speed ", line), lanes);
        rate && links != nullptr && has_text(line, "LnkSta:")) {
      links->emplace_back(*rate, pcie_downgrade_of(lanes, std::exchange(most_lanes, {})));
      any = true;
    }
    if (const Text logged =
            has_text(line, "available PCIe") ? in_kernel_log.find(line, 2) : std::nullopt) {
      const double rate = std::stod(*logged);
      for (const bool is_ethernet : {false, true})
        links_[is_ethernet].emplace_back(round_to_digits(std::max(rate, 1.0), 3), std::nullopt);
      any = true;
    }
    if ((has_text(line, "hsn") || has_text(line, "cxi") || has_text(line, "Cassini")) &&
        slingshot.is_in(line))
      any = has_slingshot_ = true;
  }
  return any;
}

void AdapterSigns::apply_to(Machine& machine) const {
  if (has_slingshot_) note_slingshot(machine);
  for (Port& port : machine.ports) {
    const auto links = links_.find(port.kind == FabricKind::roce);
    if (port.pcie_gbps || !port.kind || links == links_.end() || links->second.empty()) continue;
    // A node's smaller adapters are for storage or management.
    std::tie(port.pcie_gbps, port.pcie_downgrade) = std::ranges::max(links->second);
  }
}

}  // namespace hatmpi
