#include "probe/verbs.hpp"

#include <dlfcn.h>
#include <endian.h>
#include <fmt/format.h>
#include <infiniband/verbs.h>

#include <memory>

#include "probe/fabric.hpp"

namespace hatmpi {
namespace {

// Only the site's own libibverbs finds the site's drivers, so it is loaded rather than linked.
#define VERBS(function) reinterpret_cast<decltype(&(function))>(::dlsym(RTLD_DEFAULT, #function))

Port describe_port(const std::string& device, int number, const ibv_port_attr& attributes) {
  constexpr std::array states{"down", "down", "init", "armed", "active", "active_defer"};
  constexpr std::array layers{"Unspecified", "InfiniBand", "Ethernet"};
  Port port{device, number};
  port.state = attributes.state < states.size() ? states.at(attributes.state) : "down";
  port.link_layer = layers.at(attributes.link_layer < layers.size() ? attributes.link_layer : 0);
  port.lanes = link_lanes(attributes.active_width);
  port.rate_gbps = link_rate(attributes.active_width, attributes.active_speed);
  if (attributes.active_mtu >= IBV_MTU_256 && attributes.active_mtu <= IBV_MTU_4096) {
    port.mtu = 128U << static_cast<unsigned>(attributes.active_mtu);
  }
  return port;
}

bool query_device(ibv_device* device, std::vector<Port>& ports) {
  const std::unique_ptr<ibv_context, decltype(&ibv_close_device)> context(
      VERBS(ibv_open_device)(device), VERBS(ibv_close_device));
  ibv_device_attr attributes{};
  if (!context || VERBS(ibv_query_device)(context.get(), &attributes) != 0) return false;
  for (int number = 1; number <= attributes.phys_port_cnt; ++number) {
    ibv_port_attr port_attributes{};
    if (VERBS(ibv_query_port)(context.get(), static_cast<uint8_t>(number),
                              reinterpret_cast<_compat_ibv_port_attr*>(&port_attributes)) != 0)
      return false;
    Port port = describe_port(device->name, number, port_attributes);
    if (attributes.fw_ver[0] != '\0') port.firmware = attributes.fw_ver;
    identify(port, {attributes.vendor_id, attributes.vendor_part_id,
                    device->transport_type == IBV_TRANSPORT_IWARP,
                    fmt::format("{:016x}", be64toh(attributes.sys_image_guid))});
    ports.push_back(port);
  }
  return true;
}

}  // namespace

std::vector<Port> query_verbs_ports(Strings& warnings) {
  if (::dlopen("libibverbs.so.1", RTLD_NOW | RTLD_GLOBAL) == nullptr) return {};
  int count = 0;
  const std::unique_ptr<ibv_device*, decltype(&ibv_free_device_list)> devices(
      VERBS(ibv_get_device_list)(&count), VERBS(ibv_free_device_list));
  std::vector<Port> ports;
  for (int i = 0; devices && i < count; ++i) {
    if (query_device(devices.get()[i], ports)) continue;
    warnings.push_back(fmt::format("libibverbs cannot query {}, so UCX cannot use it either",
                                   devices.get()[i]->name));
  }
  return ports;
}

}  // namespace hatmpi
