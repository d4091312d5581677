#include "machine/ucx_choices.hpp"

#include "machine/site_defaults.hpp"

namespace hatmpi {
namespace {

// Before these, UCX takes such an entry for the name of a device that does not exist.
constexpr Version ucx_with_short_names_and_exclusions{1, 21};
constexpr Version ucx_with_device_ranges{1, 22};

// As in "mlx5_[0-3]:1".
bool is_in_range(const std::string& pattern, const std::string& name) {
  const size_t open = pattern.find('[');
  const size_t close = pattern.find(']', open);
  if (close == std::string::npos) return false;
  const std::string ending = pattern.substr(close + 1);
  const Strings ends = split(pattern.substr(open + 1, close - open - 1), "-");
  if (ends.size() != 2 || name.size() <= open + ending.size() ||
      !name.starts_with(pattern.substr(0, open)) || !name.ends_with(ending))
    return false;
  const auto number = parse_integer(name.substr(open, name.size() - open - ending.size()));
  return number && number >= parse_integer(ends[0]) && number <= parse_integer(ends[1]);
}

bool admits_rdma(const std::string& ucx_tls) {
  const Strings names = split(replace_all(ucx_tls, "\\", ""), "^,");
  if (ucx_tls.starts_with('^'))
    return !contains(names, "ib") &&
           !(contains(names, "rc") && contains(names, "ud") && contains(names, "dc"));
  return std::any_of(names.begin(), names.end(), [](const std::string& name) {
    return name == "all" || name == "ib" || is_rdma_transport(name);
  });
}

}  // namespace

bool ucx_may_use(const Machine& machine, const std::string& device) {
  const Version ucx = ucx_of(machine).value_or(ucx_with_device_ranges);
  const bool is_recent = ucx >= ucx_with_short_names_and_exclusions;
  const std::string list = machine.stack.ucx_net_devices.value_or("all");
  const bool excludes = is_recent && list.starts_with('^');
  const std::string short_name = is_recent ? device.substr(0, device.find(':')) : device;
  const Strings entries = split(list.substr(excludes ? 1 : 0), ",");
  return excludes != std::any_of(entries.begin(), entries.end(), [&](const std::string& entry) {
           return entry == "all" || entry == device || entry == short_name ||
                  (ucx >= ucx_with_device_ranges &&
                   (is_in_range(entry, device) || is_in_range(entry, short_name)));
         });
}

Text lack_of_shared_memory(const Machine& machine) {
  const auto& stack = machine.stack;
  const auto names_any = [](const std::string& list, const Strings& names) {
    return std::ranges::any_of(split(list, "^\\,"),
                               [&](const std::string& name) { return contains(names, name); });
  };
  if (const auto btl = machine.site_settings.find("OMPI_MCA_btl");
      stack.pml == "ob1" && btl != machine.site_settings.end()) {
    const std::string& list = btl->second.value;
    if (list.starts_with('^') ? names_any(list, {"vader", "sm"})
                              : !names_any(list, {"vader", "sm", "smcuda"}))
      return "btl = " + list;
  }
  if (stack.pml.value_or("ucx") != "ucx" || !stack.ucx_tls) return std::nullopt;
  // cma and knem only copy what another transport has announced.
  const std::string& list = *stack.ucx_tls;
  const bool names_all = names_any(list, {"all", "sm", "shm", "mm"}) ||
                         (names_any(list, {"posix"}) && names_any(list, {"sysv"}));
  const bool has_some =
      list.starts_with('^') ? !names_all : names_all || names_any(list, {"posix", "sysv", "xpmem"});
  return has_some ? std::nullopt : Text("UCX_TLS=" + list);
}

Text lack_of_rdma_transports(const Machine& machine) {
  const Strings& offered = machine.stack.transports;
  if (offered.empty() || std::ranges::any_of(offered, is_rdma_transport)) return std::nullopt;
  return "UCX offers only " + join(offered, ", ") + ", and no rc, dc or ud transport";
}

Text reason_for_tcp(const Machine& machine) {
  const auto& stack = machine.stack;
  if (stack.rdma_btl) return std::nullopt;
  if (stack.pml == "ob1" && has_matching_fabric(machine))
    return "Open MPI has no mtl for this fabric or may not use the cm pml, and takes ob1";
  if (!has_rdma_fabric(machine)) return std::nullopt;
  if (stack.pml == "ob1") return "Open MPI takes the ob1 pml, and has no btl in use for RDMA";
  if (Text lack = lack_of_rdma_transports(machine)) return lack;
  if (stack.ucx_tls && !admits_rdma(*stack.ucx_tls))
    return "UCX_TLS=" + *stack.ucx_tls + " leaves UCX no rc, dc or ud transport";
  const bool has_port =
      std::any_of(machine.ports.begin(), machine.ports.end(), [&](const Port& port) {
        return port.can_carry_rdma() && ucx_may_use(machine, port_name(port));
      });
  if (has_port || machine.ports.empty() || !stack.ucx_net_devices) return std::nullopt;
  return "UCX_NET_DEVICES=" + *stack.ucx_net_devices + " names no active RDMA port";
}

}  // namespace hatmpi
