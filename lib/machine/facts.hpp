#pragma once

#include <string_view>

#include "machine/machine.hpp"
#include "support/document.hpp"

namespace hatmpi {

// What a change in a fact means for a tuning.
enum class OnChange { ignore, warn, stale };

struct Fact {
  // Its place in machine.yaml, such as "cpu.cores".
  std::string_view key;
  OnChange on_change = OnChange::ignore;
  double min = 1;
  double max = 1e18;
  size_t longest_text = 1024;
};

// For a list of the site's that a bundle must repeat whole.
inline constexpr size_t longest_site_list = 65536;

// The one list of a machine's facts, for reading, writing, merging and comparing.
// Calls visit(fact, the field of each machine...).
template <typename Visit, typename... Machines>
void for_each_fact(const Visit& visit, Machines&... m) {
  constexpr auto stale = OnChange::stale;
  constexpr auto warn = OnChange::warn;
  constexpr auto ignore = OnChange::ignore;
  visit(Fact{"cpu.model", stale}, m.cpu.model...);
  visit(Fact{"cpu.arch", stale}, m.cpu.arch...);
  visit(Fact{"cpu.sockets", stale, 1, 256}, m.cpu.sockets...);
  visit(Fact{"cpu.cores", stale, 1, 16384}, m.cpu.cores...);
  visit(Fact{"cpu.threads", ignore, 1, 65536}, m.cpu.threads...);
  visit(Fact{"cpu.numa_nodes", stale, 1, 1024}, m.cpu.numa_nodes...);
  visit(Fact{"cpu.clock_mhz", ignore, 100, 20000}, m.cpu.clock_mhz...);
  visit(Fact{"cpu.l1d_bytes"}, m.cpu.l1d_bytes...);
  visit(Fact{"cpu.l2_bytes"}, m.cpu.l2_bytes...);
  visit(Fact{"cpu.l3_bytes", stale}, m.cpu.l3_bytes...);
  visit(Fact{"memory_bytes", ignore, 1 << 20}, m.memory_bytes...);
  visit(Fact{"gpu.count", ignore, 0, 256}, m.gpu.count...);
  visit(Fact{"gpu.vendor"}, m.gpu.vendor...);
  visit(Fact{"fabric.kind", stale}, m.fabric.kind...);
  visit(Fact{"fabric.adapter", stale}, m.fabric.adapter...);
  visit(Fact{"fabric.ports", stale, 1, 256}, m.fabric.ports...);
  visit(Fact{"fabric.rate_gbps", stale, 0.001, 12800}, m.fabric.rate_gbps...);
  visit(Fact{"fabric.mtu", stale, 64, 1 << 20}, m.fabric.mtu...);
  visit(Fact{"fabric.lanes", ignore, 1, 12}, m.fabric.lanes...);
  visit(Fact{"fabric.pcie_gbps", warn, 0.1, 12800}, m.fabric.pcie_gbps...);
  visit(Fact{"fabric.firmware", stale}, m.fabric.firmware...);
  visit(Fact{"fabric.driver", stale}, m.fabric.driver...);
  visit(Fact{"fabric.topology"}, m.fabric.topology...);
  visit(Fact{"kernel", warn}, m.kernel...);
  visit(Fact{"system.governor", warn}, m.system.governor...);
  visit(Fact{"system.iommu", warn}, m.system.iommu...);
  visit(Fact{"system.memlock_bytes", ignore, 0}, m.system.memlock_bytes...);
  visit(Fact{"system.shm_bytes"}, m.system.shm_bytes...);
  visit(Fact{"system.ptrace_scope", ignore, 0, 3}, m.system.ptrace_scope...);
  visit(Fact{"system.psm_contexts", ignore, 1, 65536}, m.system.psm_contexts...);
  visit(Fact{"system.shared_tmpdir"}, m.system.shared_tmpdir...);
  visit(Fact{"system.bridges"}, m.system.bridges...);
  visit(Fact{"system.roce_v2_gids"}, m.system.roce_v2_gids...);
  visit(Fact{"system.lossless_priorities"}, m.system.lossless_priorities...);
  visit(Fact{"system.symptoms"}, m.system.symptoms...);
  visit(Fact{"stack.openmpi", stale}, m.stack.openmpi...);
  visit(Fact{"stack.ucx", stale}, m.stack.ucx...);
  visit(Fact{"stack.pml", stale}, m.stack.pml...);
  visit(Fact{"stack.coll", stale}, m.stack.coll...);
  visit(Fact{"stack.ucc_collectives"}, m.stack.ucc_collectives...);
  visit(Fact{"stack.transports", stale}, m.stack.transports...);
  visit(Fact{"stack.ucx_tls", stale}, m.stack.ucx_tls...);
  visit(Fact{"stack.ucx_protocols", stale}, m.stack.ucx_protocols...);
  visit(Fact{"stack.ucx_rndv_thresh", stale}, m.stack.ucx_rndv_thresh...);
  visit(Fact{"stack.ucx_rndv_send_nbr_thresh", stale}, m.stack.ucx_rndv_send_nbr_thresh...);
  visit(Fact{"stack.ucx_net_devices", stale}, m.stack.ucx_net_devices...);
  visit(Fact{"stack.ucx_rndv_rails", stale}, m.stack.ucx_rndv_rails...);
  visit(Fact{"stack.ucx_eager_rails", stale}, m.stack.ucx_eager_rails...);
  visit(Fact{"stack.forced"}, m.stack.forced...);
  visit(Fact{.key = "stack.env_list", .longest_text = longest_site_list}, m.stack.env_list...);
  visit(Fact{"stack.alltoall_max_requests", stale, 1, 1 << 30}, m.stack.alltoall_max_requests...);
  visit(Fact{"stack.han_rules_file"}, m.stack.han_rules_file...);
  visit(Fact{"stack.unread_rules_file"}, m.stack.unread_rules_file...);
  visit(Fact{"stack.unread_han_rules_file"}, m.stack.unread_han_rules_file...);
  visit(Fact{.key = "stack.ucc_tune", .on_change = stale, .longest_text = longest_site_list},
        m.stack.ucc_tune...);
  visit(Fact{"stack.ucx_outranked_by", stale}, m.stack.ucx_outranked_by...);
  visit(Fact{"stack.components"}, m.stack.components...);
  visit(Fact{"stack.net_devices"}, m.stack.net_devices...);
  visit(Fact{"stack.hcoll_switches"}, m.stack.hcoll_switches...);
  visit(Fact{"stack.rdma_btl"}, m.stack.rdma_btl...);
  visit(Fact{"stack.debug_builds"}, m.stack.debug_builds...);
  visit(Fact{"stack.tcp_interfaces"}, m.stack.tcp_interfaces...);
  visit(Fact{"stack.ofi_providers"}, m.stack.ofi_providers...);
  visit(Fact{"stack.ucc"}, m.stack.ucc...);
  visit(Fact{"stack.ucc_sections"}, m.stack.ucc_sections...);
}

template <typename Visit, typename... Ports>
void for_each_port_fact(const Visit& visit, Ports&... p) {
  visit(Fact{"state"}, p.state...);
  visit(Fact{"link_layer"}, p.link_layer...);
  visit(Fact{"kind"}, p.kind...);
  visit(Fact{"rate_gbps", {}, 0.001, 12800}, p.rate_gbps...);
  visit(Fact{"mtu", {}, 64, 1 << 20}, p.mtu...);
  visit(Fact{"firmware"}, p.firmware...);
  visit(Fact{"adapter"}, p.adapter...);
  visit(Fact{"pcie_gbps", {}, 0.1, 12800}, p.pcie_gbps...);
  visit(Fact{"pcie_slot"}, p.pcie_slot...);
  visit(Fact{"pcie_slots", {}, 2, 256}, p.pcie_slots...);
  visit(Fact{"pcie_downgrade"}, p.pcie_downgrade...);
  visit(Fact{"lanes", {}, 1, 12}, p.lanes...);
}

template <typename Value>
bool is_known(const std::optional<Value>& value) {
  return value.has_value();
}
inline bool is_known(const Strings& value) { return !value.empty(); }

// Null for an unknown fact.
Document fact_value(const Text& value);
Document fact_value(const Count& value);
Document fact_value(const Quantity& value);
Document fact_value(const std::optional<FabricKind>& value);
Document fact_value(const Strings& value);
std::string fact_text(const Document& value);

// Whether a machine file may hold the value: a number within range, or one line of text.
bool is_plausible(const Fact& fact, const Document& value);

bool has_facts(const Machine& machine);
// Takes from `more` what `machine` does not know yet.
void fill_unknown(Machine& machine, const Machine& more);

}  // namespace hatmpi
