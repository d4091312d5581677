// Findings in how Open MPI and its libraries are built and set up.
#include <fmt/format.h>

#include "machine/evidence.hpp"
#include "machine/ucx_choices.hpp"

namespace hatmpi::evidence_of {
namespace {

bool tcp_may_use(const Machine& machine, const std::string& interface) {
  const auto& stack = machine.stack;
  if (stack.pml == "ucx")
    return contains(split(stack.net_devices.value_or(""), ","), interface) &&
           ucx_may_use(machine, interface);
  if (stack.pml != "ob1" || stack.rdma_btl) return false;
  const std::string list = stack.tcp_interfaces.value_or("^");
  const Strings entries = split(list, "^,");
  if (!list.starts_with('^')) return contains(entries, interface);
  // Addresses are not known, so any network besides the loopback's may be this one's.
  return std::ranges::none_of(entries, [&](const std::string& entry) {
    return entry == interface || (has_text(entry, "/") && !entry.starts_with("127."));
  });
}

}  // namespace

Text over_tcp(const Machine& machine) {
  const Text reason = reason_for_tcp(machine);
  return reason ? Text(*reason + ", so MPI would run over TCP and not over the fabric")
                : std::nullopt;
}

Text no_shared_memory(const Machine& machine) {
  const Text setting = lack_of_shared_memory(machine);
  return setting ? Text(*setting + " leaves the ranks of a node no shared memory") : std::nullopt;
}

Text ucx_on_other_fabric(const Machine& machine) {
  const bool is_omnipath = machine.fabric.kind == FabricKind::omnipath;
  if (machine.stack.pml != "ucx" || !(is_omnipath || has_slingshot(machine))) return std::nullopt;
  return fmt::format("Open MPI takes the UCX pml, which is not made for {}", fabric_title(machine));
}

Text wrong_provider(const Machine& machine) {
  const Text& list = machine.stack.ofi_providers;
  if (!list || !has_matching_fabric(machine)) return std::nullopt;
  const Strings own = has_slingshot(machine)                   ? Strings{"cxi", "lnx"}
                      : machine.fabric.kind == FabricKind::efa ? Strings{"efa"}
                                                               : Strings{"psm2", "opx"};
  const Strings named = split(lower(*list), "^,;");
  const auto is_named = [&](const std::string& name) { return contains(named, name); };
  if (list->starts_with('^') ? !std::ranges::all_of(own, is_named)
                             : std::ranges::any_of(own, is_named))
    return std::nullopt;
  return fmt::format("libfabric is limited to the providers {}, and this fabric needs {}", *list,
                     join(own, " or "));
}

Text debug_build(const Machine& machine) {
  Strings names;
  for (const auto& name : machine.stack.debug_builds)
    names.emplace_back(name == "ucx" ? "UCX" : "Open MPI");
  if (names.empty()) return std::nullopt;
  return join(names, " and ") + (names.size() > 1 ? " are debug builds" : " is a debug build");
}

Text devx_fails(const Machine& machine) {
  if (!contains(machine.system.symptoms, "devx")) return std::nullopt;
  return "UCX prints errors from the adapter's DEVX interface";
}

Text stray_interface(const Machine& machine) {
  Strings bridges = split(machine.system.bridges.value_or(""), ",");
  std::erase_if(bridges, [&](const std::string& name) { return !tcp_may_use(machine, name); });
  if (!bridges.empty())
    return fmt::format("MPI may use {}, which does not lead to other nodes",
                       join(bridges, " and "));
  if (!contains(machine.system.symptoms, "stray_connection")) return std::nullopt;
  return "a rank's TCP connection reached the wrong process, as when nodes share an address";
}

Text firewall(const Machine& machine) {
  if (!contains(machine.system.symptoms, "refused_connection")) return std::nullopt;
  return "a connection between nodes was refused with 'No route to host'";
}

Text no_single_copy(const Machine& machine) {
  if (contains(machine.system.symptoms, "single_copy"))
    return "a process may not read another's memory, so large messages within a node are copied "
           "twice or fail";
  const Strings& transports = machine.stack.transports;
  if (machine.system.ptrace_scope.value_or(0) < 2 || contains(transports, "xpmem") ||
      contains(transports, "knem"))
    return std::nullopt;
  return fmt::format(
      "kernel.yama.ptrace_scope is {}, so large messages within a node are copied twice",
      *machine.system.ptrace_scope);
}

}  // namespace hatmpi::evidence_of
