#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "openmpi/rules/han_rules.hpp"
#include "support/names.hpp"
#include "support/units.hpp"

namespace hatmpi {

// Best first.
enum class FabricKind { infiniband, omnipath, efa, roce, iwarp, tcp };
constexpr auto spellings(FabricKind) {
  return std::array{"infiniband", "omnipath", "efa", "roce", "iwarp", "tcp"};
}

using Text = std::optional<std::string>;
using Count = std::optional<std::int64_t>;
using Quantity = std::optional<double>;

// Of UCX's transports.
inline bool is_rdma_transport(const std::string& transport) {
  return transport.starts_with("rc") || transport.starts_with("ud") || transport.starts_with("dc");
}

struct Port {
  std::string device;
  int number = 1;
  // Lower case; only "active" counts.
  Text state;
  // As reported, which can mislead; `kind` is our conclusion.
  Text link_layer;
  std::optional<FabricKind> kind;
  Quantity rate_gbps;
  Count mtu;
  Text firmware;
  Text adapter;
  Quantity pcie_gbps;
  // The ports of one card share it.
  Text pcie_slot;
  // Of a card that sits in several slots, and so is listed as several devices.
  Count pcie_slots;
  // Such as "8 of its 16", when the link has fewer lanes than the card.
  Text pcie_downgrade;
  Count lanes;
  // These serve the probe, and are not stored.
  Text driver;
  Text system_guid;
  Text why_not_for_mpi;

  bool is_active() const { return state == "active"; }
  bool can_carry_rdma() const { return is_active() && kind; }
};

// As UCX names it, such as "mlx5_0:1".
inline std::string port_name(const Port& port) {
  return port.device + ":" + std::to_string(port.number);
}

// A variable that the site has set, in its environment or in a file of UCX or Open MPI.
struct SiteSetting {
  std::string value;
  // The values that take its effect away. Empty where they are not known.
  std::map<std::string, std::string> undone_by;
  bool operator==(const SiteSetting&) const = default;
};

// One kind of node. An unknown fact is absent, never zero.
struct Machine {
  std::string name;
  std::string site;
  struct {
    Text model, arch;
    Count sockets, cores, threads, numa_nodes, clock_mhz, l1d_bytes, l2_bytes, l3_bytes;
  } cpu;
  Count memory_bytes;
  struct {
    Count count;
    Text vendor;
  } gpu;
  // The ports that MPI will use, with the rate of one of them.
  struct {
    std::optional<FabricKind> kind;
    Text adapter, firmware, driver, topology;
    Count ports, mtu, lanes;
    Quantity rate_gbps, pcie_gbps;
  } fabric;
  Text kernel;
  // How the operating system is set up.
  struct {
    // The IOMMU is "off", "passthrough" or "translated".
    Text governor, iommu;
    // The limit is absent where there is none.
    Count memlock_bytes, shm_bytes, ptrace_scope, psm_contexts;
    // The temporary folder's file system, when the nodes share it.
    Text shared_tmpdir;
    // Interfaces for containers and virtual machines, separated by commas.
    Text bridges;
    // Indices of RoCE v2 GIDs; and the priorities with flow control, or "none".
    Strings roce_v2_gids, lossless_priorities;
    // Kinds of error that the libraries have printed, from machine/symptoms.cpp.
    Strings symptoms;
  } system;
  struct {
    Text openmpi, ucx, pml;
    // Components that can serve blocking collectives, highest priority first, down to tuned.
    Strings coll;
    // What UCC would take when enabled. Empty when it is not installed.
    Strings ucc_collectives;
    Strings transports;
    // UCX_TLS, the protocol engine ("v1" or "v2") and the thresholds as configured.
    Text ucx_tls, ucx_protocols, ucx_rndv_thresh, ucx_rndv_send_nbr_thresh;
    // UCX_NET_DEVICES, UCX_MAX_RNDV_RAILS and UCX_MAX_EAGER_RAILS as configured.
    Text ucx_net_devices, ucx_rndv_rails, ucx_eager_rails;
    // Collectives with a coll_tuned_*_algorithm parameter, which our rules must get past.
    Strings forced;
    // The mca_base_env_list of a site file, which a bundle must extend, not replace.
    Text env_list;
    // coll_tuned_alltoall_algorithm_max_requests, when it sets a limit.
    Count alltoall_max_requests;
    // The site's own rules file for han, when it is in use, and its UCC_CL_BASIC_TUNE.
    Text han_rules_file, ucc_tune;
    // Rules files that are in force there, but were not among the saved files.
    Text unread_rules_file, unread_han_rules_file;
    // Variables that outrank the thresholds which a bundle sets, in lower case.
    Strings ucx_outranked_by;
    // Components that this build has, in use or not, such as "pml_ucx" and "coll_adapt".
    Strings components;
    // UCX's devices for traffic between nodes, separated by commas.
    Text net_devices;
    // Collectives that hcoll was seen to give up when its switch for them was set.
    Strings hcoll_switches;
    // The btl with which ob1 reaches the RDMA fabric.
    Text rdma_btl;
    // Of "openmpi" and "ucx".
    Strings debug_builds;
    // The site's btl_tcp_if_include, or its btl_tcp_if_exclude after a '^'.
    Text tcp_interfaces;
    // The providers of libfabric that the site allows, where it names any and they matter.
    Text ofi_providers;
    Text ucc;
    // Sections of ucc.conf that choose algorithms, and may be for this processor.
    Count ucc_sections;
  } stack;
  // The site's own rules and forced algorithms, which are part of its default.
  RuleSet site_rules;
  // The same for han: its rules file, and the components that its parameters hand calls to.
  HanRules site_han_rules;
  std::map<std::string, SiteSetting> site_settings;
  std::vector<Port> ports;
  // Facts that no probe or parser found, by key, with where they came from.
  std::map<std::string, std::string> origins;
};

// Whether it is one of UCX's, UCC's or Open MPI's, and a shell takes it for a name.
bool is_library_variable(const std::string& name);
// Whether it stays one word wherever a bundle writes it.
bool is_plain_value(const std::string& value);

inline int cores_of(const Machine& machine) {
  return static_cast<int>(machine.cpu.cores.value_or(1));
}

inline constexpr const char* slingshot_adapter = "Slingshot";
inline bool has_slingshot(const Machine& machine) {
  return machine.fabric.adapter == slingshot_adapter;
}

// One that Open MPI drives with the cm pml and an mtl, and not with UCX.
inline bool has_matching_fabric(const Machine& machine) {
  return machine.fabric.kind == FabricKind::omnipath || machine.fabric.kind == FabricKind::efa ||
         has_slingshot(machine);
}

// As people write it.
std::string fabric_title(const Machine& machine);

// One that UCX drives through verbs.
inline bool has_rdma_fabric(const Machine& machine) {
  return machine.fabric.kind == FabricKind::infiniband || machine.fabric.kind == FabricKind::roce;
}

}  // namespace hatmpi
