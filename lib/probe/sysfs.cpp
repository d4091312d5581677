#include "probe/sysfs.hpp"

#include <fmt/format.h>

#include <set>

#include "probe/fabric.hpp"

namespace hatmpi {
namespace {

std::set<fs::path> entries_of(const fs::path& folder) {
  std::error_code absent;
  return {fs::directory_iterator(folder, absent), fs::directory_iterator()};
}

Count hex_attribute(const fs::path& path) {
  const auto text = read_attribute(path);
  return text ? Count(std::strtol(text->c_str(), nullptr, 16)) : std::nullopt;
}

DeviceIdentity identity_of(const fs::path& device) {
  DeviceIdentity identity{hex_attribute(device / "device/vendor"),
                          hex_attribute(device / "device/device")};
  identity.read_type(read_attribute(device / "hca_type").value_or(""));
  identity.system_guid = read_attribute(device / "sys_image_guid");
  identity.is_iwarp = has_text(read_attribute(device / "node_type").value_or(""), "RNIC");
  return identity;
}

void read_pcie_link(const fs::path& card, Port& port) {
  const auto number = [&](const char* name) {
    return parse_rate(read_attribute(card / name).value_or(""));
  };
  port.pcie_gbps = pcie_gbps_of(number("current_link_speed"), number("current_link_width"));
  port.pcie_downgrade = pcie_downgrade_of(number("current_link_width"), number("max_link_width"));
  if (fs::is_symlink(card / "driver")) port.driver = fs::read_symlink(card / "driver").filename();
  // Such as 0000:41:00.1, where the last number tells a card's ports apart.
  if (fs::is_symlink(card) && port.pcie_gbps) port.pcie_slot = fs::read_symlink(card).stem();
}

}  // namespace

// The encoding takes a fifth up to the second generation.
Quantity pcie_gbps_of(Quantity speed, Quantity lanes) {
  if (!(speed >= 1.0 && speed <= 128.0 && lanes >= 1.0 && lanes <= 32.0)) return std::nullopt;
  return round_to_digits(*speed * *lanes * (*speed < 8 ? 0.8 : 128.0 / 130), 3);
}

Text pcie_downgrade_of(Quantity lanes, Quantity most_lanes) {
  if (!(lanes >= 1.0 && lanes < most_lanes && most_lanes <= 32.0)) return std::nullopt;
  return fmt::format("{:g} of its {:g}", *lanes, *most_lanes);
}

Quantity parse_rate(const std::string& text) {
  const Strings words = split(text);
  const auto rate = words.empty() ? std::nullopt : parse_number(words[0]);
  return rate > 0.5 && rate <= 12800.0 ? rate : std::nullopt;
}

Count parse_lanes(const std::string& text) {
  for (const auto& word : split(text, " ()")) {
    const auto lanes =
        word.ends_with('X') ? parse_integer(word.substr(0, word.size() - 1)) : std::nullopt;
    if (lanes >= 1 && lanes <= 12) return lanes;
  }
  return std::nullopt;
}

Text parse_port_state(const std::string& text) {
  for (const auto& word : split(replace_all(lower(text), "port_", ""), " \t:()")) {
    if (!parse_integer(word)) return word == "initializing" ? "init" : word;
  }
  return std::nullopt;
}

std::vector<Port> read_infiniband_device(const fs::path& device) {
  std::vector<Port> ports;
  for (const auto& path : entries_of(device / "ports")) {
    const auto number = parse_integer(path.filename().string());
    if (!number || *number < 0 || *number > 255) continue;
    Port port{device.filename().string(), static_cast<int>(*number)};
    port.state = parse_port_state(read_attribute(path / "state").value_or(""));
    port.link_layer = read_attribute(path / "link_layer");
    port.rate_gbps = parse_rate(read_attribute(path / "rate").value_or(""));
    port.lanes = parse_lanes(read_attribute(path / "rate").value_or(""));
    read_pcie_link(device / "device", port);
    port.firmware = read_attribute(device / "fw_ver");
    identify(port, identity_of(device));
    identify_by_lid(port, hex_attribute(path / "lid"));
    ports.push_back(port);
  }
  return ports;
}

std::vector<Port> read_infiniband_class(const fs::path& folder) {
  std::vector<Port> ports;
  for (const auto& device : entries_of(folder)) append(ports, read_infiniband_device(device));
  return ports;
}

void read_ethernet(const fs::path& sysfs, Machine& machine) {
  machine.fabric.kind = FabricKind::tcp;
  for (const auto& interface : entries_of(sysfs / "class/net")) {
    if (read_attribute(interface / "operstate") != "up") continue;
    const double mbps = parse_number(read_attribute(interface / "speed").value_or("")).value_or(0);
    const Quantity rate = mbps > 0 ? Quantity(mbps / 1000) : std::nullopt;
    if (machine.fabric.mtu && rate <= machine.fabric.rate_gbps) continue;
    machine.fabric.rate_gbps = rate;
    machine.fabric.mtu = parse_integer(read_attribute(interface / "mtu").value_or(""));
  }
}

}  // namespace hatmpi
