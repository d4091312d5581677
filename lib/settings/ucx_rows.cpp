// The table's rows for point-to-point messages.
#include "settings/row.hpp"

namespace hatmpi::table {
namespace {

Effect between_nodes(Bytes from_bytes) {
  return {
      {Traffic::send_inter, Traffic::isend_inter, Traffic::halo}, {Traffic::allreduce}, from_bytes};
}

Strings net_devices(const Machine& machine) {
  Strings devices = split(machine.stack.net_devices.value_or(""), ",");
  std::erase_if(devices, [](const std::string& device) { return !is_plain_value(device); });
  return devices;
}

// A list without the GPU's transports would break programs that send from device memory.
std::vector<Value> transport_lists(const Machine& machine) {
  std::vector<Value> lists;
  const Strings& offered = machine.stack.transports;
  for (const std::string family : {"rc", "dc", "ud"}) {
    const auto is_of_it = [&](const std::string& name) { return name.starts_with(family + "_"); };
    if (machine.gpu.count > 0 || std::none_of(offered.begin(), offered.end(), is_of_it)) continue;
    // rc takes a queue pair for each peer, and large jobs run out of them.
    lists.emplace_back(family + ",sm,self").may_not_scale = family == "rc";
  }
  return lists;
}

}  // namespace

Effect all_messages(Bytes from_bytes) {
  return {{Traffic::send_far, Traffic::isend_far, Traffic::send_inter, Traffic::isend_inter,
           Traffic::halo},
          {Traffic::alltoall_in_groups, Traffic::allreduce, Traffic::staggered_halo,
           Traffic::alltoall_in_columns},
          from_bytes};
}

Rows transport_rows(const Machine& machine, const Layout& layout) {
  const Strings devices = net_devices(machine);
  const bool uses_ucx = machine.stack.pml == "ucx";
  return {
      {.variable = "OMPI_MCA_pml",
       .stage = Stage::transport,
       // Without these, Open MPI accepts UCX only on Mellanox adapters.
       .values = {{"ucx", {{"OMPI_MCA_pml_ucx_tls", "any"}, {"OMPI_MCA_pml_ucx_devices", "any"}}}},
       .effect = all_messages(),
       .applies = !uses_ucx && is_built(machine, "pml_ucx")},
      {.variable = "OMPI_MCA_pml",
       .stage = Stage::other_pml,
       .values = {{"ob1", {{"OMPI_MCA_btl", "self,vader,tcp"}}}},
       .effect = all_messages(),
       .applies = uses_ucx && is_built(machine, "pml_ob1") &&
                  machine.fabric.kind == FabricKind::tcp && !(machine.gpu.count > 0),
       .name = "other_pml"},
      {.variable = "UCX_TLS",
       .stage = Stage::transport,
       .usual = "all",
       .values = transport_lists(machine),
       .effect = all_messages()},
      {.variable = "UCX_NET_DEVICES",
       .stage = Stage::transport,
       .usual = "all",
       .values = {devices.begin(), devices.size() > 1 ? devices.end() : devices.begin()},
       .effect = between_nodes(0),
       .applies = layout.nodes > 1},
  };
}

Rows protocol_rows(const Machine& machine, const Layout& layout) {
  const size_t devices = net_devices(machine).size();
  return {
      // Shared memory has no zero-copy eager protocol.
      {.variable = "UCX_ZCOPY_THRESH",
       .stage = Stage::protocol,
       .usual = "auto",
       .values = {"4096", "131072"},
       .effect = between_nodes(0),
       .applies = layout.nodes > 1},
      {.variable = "UCX_RNDV_SCHEME",
       .stage = Stage::protocol,
       .usual = "auto",
       .values = {"am"},
       .effect = all_messages(32 * KiB)},
      {.variable = "UCX_MAX_RNDV_RAILS",
       .stage = Stage::protocol,
       .usual = "2",
       .values = devices > 2 ? std::vector<Value>{"1", "4"} : std::vector<Value>{"1"},
       .effect = between_nodes(32 * KiB),
       .applies = layout.nodes > 1 && devices > 1},
      // After UCX 1.22, "on" fails on an adapter without it, where "try" does what "on" did.
      {.variable = "UCX_IB_PCI_RELAXED_ORDERING",
       .stage = Stage::protocol,
       .usual = "auto",
       .values = {ucx_of(machine) >= Version{1, 16} ? "try" : "on", "off"},
       .effect = between_nodes(4 * KiB),
       .applies = layout.nodes > 1 && has_rdma_fabric(machine)},
  };
}

}  // namespace hatmpi::table
