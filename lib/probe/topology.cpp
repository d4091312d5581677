#include "probe/topology.hpp"

#include <hwloc.h>

#include <cstdlib>
#include <memory>

#include "probe/fabric.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

constexpr int max_xml_depth = 128;

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

Topology new_topology(bool whole_node) {
  // These plugins start GPU runtimes and open displays, which takes long and tells us nothing new.
  ::setenv("HWLOC_PLUGINS_BLACKLIST", "hwloc_opencl,hwloc_gl,hwloc_cuda,hwloc_nvml,hwloc_rsmi", 0);
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) throw RunError("hwloc could not start");
  if (whole_node) {
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  }
  return {topology, hwloc_topology_destroy};
}

std::vector<hwloc_obj_t> objects_of(const Topology& topology, hwloc_obj_type_t type) {
  std::vector<hwloc_obj_t> objects;
  hwloc_obj_t object = nullptr;
  while ((object = hwloc_get_next_obj_by_type(topology.get(), type, object)) != nullptr) {
    objects.push_back(object);
  }
  return objects;
}

Count positive(std::uint64_t value) {
  return value > 0 ? Count(static_cast<std::int64_t>(value)) : std::nullopt;
}

Text info_of(hwloc_obj_t object, const std::string& name) {
  const char* value = hwloc_obj_get_info_by_name(object, name.c_str());
  if (value == nullptr || trim(value).empty()) return std::nullopt;
  return trim(value);
}

Count cache_bytes(const Topology& topology, hwloc_obj_type_t level) {
  std::uint64_t total = 0;
  for (auto* cache : objects_of(topology, level)) total += cache->attr->cache.size;
  return positive(total);
}

void read_gpus(const Topology& topology, Machine& machine) {
  static const std::map<int, std::string> vendors{
      {0x10de, "nvidia"}, {0x1002, "amd"}, {0x8086, "intel"}};
  for (auto* device : objects_of(topology, HWLOC_OBJ_PCI_DEVICE)) {
    const auto& pci = device->attr->pcidev;
    // Intel's plain VGA class is a display, and other vendors' is the management controller.
    const bool computes = pci.class_id == 0x0302 || pci.class_id == 0x0380 ||
                          pci.class_id == 0x1200 ||
                          (pci.class_id == 0x0300 && pci.vendor_id != 0x8086);
    // Servers have long had one of ATI's early chips, such as the ES1000, for their console.
    const bool is_console = pci.class_id == 0x0300 && pci.vendor_id == 0x1002 &&
                            pci.device_id >= 0x3000 && pci.device_id < 0x6000;
    if (!computes || is_console || !vendors.contains(pci.vendor_id)) continue;
    machine.gpu.count = machine.gpu.count.value_or(0) + 1;
    machine.gpu.vendor = vendors.at(pci.vendor_id);
  }
}

void read_rdma_device(hwloc_obj_t device, Machine& machine) {
  static const std::map<std::string, std::string> states{
      {"1", "down"}, {"2", "init"}, {"3", "armed"}, {"4", "active"}};
  for (int number = 1;; ++number) {
    const auto state = info_of(device, fmt::format("Port{}State", number));
    if (!state) return;
    Port port{device->name, number, states.contains(*state) ? states.at(*state) : "down"};
    DeviceIdentity identity;
    if (device->parent->type == HWLOC_OBJ_PCI_DEVICE) {
      const auto& pci = device->parent->attr->pcidev;
      identity = {pci.vendor_id, pci.device_id};
      if (pci.linkspeed > 0) {
        port.pcie_gbps = round_to_digits(8.0 * pci.linkspeed, 3);
        port.pcie_slot = fmt::format("{:04x}:{:02x}:{:02x}", pci.domain, pci.bus, pci.dev);
      }
    }
    identity.system_guid = info_of(device, "SysImageGUID");
    identify(port, identity);
    if (const auto lid = info_of(device, fmt::format("Port{}LID", number))) {
      identify_by_lid(port, std::strtol(lid->c_str(), nullptr, 16));
    }
    machine.ports.push_back(port);
  }
}

Machine describe_topology(const Topology& topology) {
  Machine machine;
  hwloc_obj_t root = hwloc_get_root_obj(topology.get());
  const auto packages = objects_of(topology, HWLOC_OBJ_PACKAGE);
  machine.cpu.model = info_of(packages.empty() ? root : packages[0], "CPUModel");
  machine.cpu.arch = info_of(root, "Architecture");
  machine.kernel = info_of(root, "OSRelease");
  machine.cpu.sockets = positive(packages.size());
  machine.cpu.cores = positive(objects_of(topology, HWLOC_OBJ_CORE).size());
  machine.cpu.threads = positive(objects_of(topology, HWLOC_OBJ_PU).size());
  machine.cpu.numa_nodes = positive(objects_of(topology, HWLOC_OBJ_NUMANODE).size());
  machine.cpu.l1d_bytes = cache_bytes(topology, HWLOC_OBJ_L1CACHE);
  machine.cpu.l2_bytes = cache_bytes(topology, HWLOC_OBJ_L2CACHE);
  machine.cpu.l3_bytes = cache_bytes(topology, HWLOC_OBJ_L3CACHE);
  if (root->total_memory >= MiB) machine.memory_bytes = positive(root->total_memory);
  read_gpus(topology, machine);
  for (auto* device : objects_of(topology, HWLOC_OBJ_OS_DEVICE)) {
    if (device->attr->osdev.type == HWLOC_OBJ_OSDEV_OPENFABRICS && device->name != nullptr) {
      read_rdma_device(device, machine);
    }
  }
  return machine;
}

// hwloc's own parser recurses without a limit.
int xml_depth(std::string_view xml) {
  int depth = 0;
  int deepest = 0;
  for (size_t i = 0; i + 1 < xml.size(); ++i) {
    const std::string_view pair = xml.substr(i, 2);
    if (pair == "</" || pair == "/>") {
      depth = std::max(depth - 1, 0);
    } else if (pair[0] == '<') {
      deepest = std::max(deepest, ++depth);
    }
  }
  return deepest;
}

Topology load_live(bool whole_node) {
  Topology topology = new_topology(whole_node);
  if (hwloc_topology_load(topology.get()) != 0) throw RunError("hwloc could not read this node");
  return topology;
}

}  // namespace

Machine probe_topology() { return describe_topology(load_live(true)); }

Machine read_topology(const std::string& xml, const std::string& source) {
  if (xml_depth(xml) > max_xml_depth) {
    throw InputError("{}: XML nested deeper than the limit of {} levels", source, max_xml_depth);
  }
  const Topology topology = new_topology(true);
  const auto size = static_cast<int>(xml.size() + 1);
  if (hwloc_topology_set_xmlbuffer(topology.get(), xml.c_str(), size) == 0 &&
      hwloc_topology_load(topology.get()) == 0) {
    return describe_topology(topology);
  }
  // Asked only now, because late hwloc 2 releases do read version 3.
  constexpr std::string_view version_mark = "<topology version=\"";
  const auto version = xml.starts_with(version_mark)
                           ? parse_version(xml.substr(version_mark.size(), 3))
                           : std::nullopt;
  if (version && version->major > static_cast<int>(hwloc_get_api_version() >> 16U)) {
    throw InputError(
        "{}: hwloc XML version {} is too new for the linked hwloc {}; export it with "
        "'lstopo --export-xml-flags v2 topology.xml', or give lscpu's output",
        source, version->major, HWLOC_VERSION);
  }
  throw InputError("{}: hwloc cannot read this XML; is it cut short?", source);
}

int usable_cores() {
  return std::max(1, static_cast<int>(objects_of(load_live(false), HWLOC_OBJ_CORE).size()));
}

}  // namespace hatmpi
