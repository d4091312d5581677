#include "probe/stack.hpp"

#include <fmt/format.h>

#include <set>

#include "machine/facts.hpp"
#include "machine/findings.hpp"
#include "probe/site_settings.hpp"

namespace hatmpi {
namespace {

void warn_of_excluded_ucx(const OpenMpiInfo& info, Strings& warnings) {
  if (info.components.contains("pml:ucx") && !info.allows("pml", "ucx")) {
    const auto source = info.sources.find("pml");
    warnings.push_back(
        fmt::format("pml = {} (from {}) excludes the UCX pml, so UCX settings do nothing; 'hatmpi "
                    "tune --stack' tries it",
                    info.value("pml"), source != info.sources.end() ? source->second : "the site"));
  }
}

// What jobs could be told to use. `ucx_devices` are such as "rc_verbs/mlx5_0:1".
void list_alternatives(const OpenMpiInfo& info, const Strings& ucx_devices, Machine& machine) {
  for (const std::string name : {"ob1", "ucx"}) {
    if (info.components.contains("pml:" + name)) machine.stack.components.push_back("pml_" + name);
  }
  for (const std::string name : {"acoll", "adapt", "han", "libnbc", "sm", "xhc"}) {
    if (info.allows("coll", name)) machine.stack.components.push_back("coll_" + name);
  }
  std::set<std::string> devices;
  for (const auto& entry : ucx_devices) {
    const std::string device = entry.substr(entry.find('/') + 1);
    const bool is_wanted = has_rdma_fabric(machine) ? is_rdma_transport(entry)
                                                    : entry.starts_with("tcp/") && device != "lo";
    const bool leads_nowhere = std::any_of(
        machine.ports.begin(), machine.ports.end(),
        [&](const Port& port) { return port.why_not_for_mpi && port_name(port) == device; });
    if (is_wanted && !leads_nowhere && is_plain_value(device) && devices.size() < 16)
      devices.insert(device);
  }
  if (!devices.empty()) machine.stack.net_devices = join({devices.begin(), devices.end()}, ",");
}

void read_interfaces_and_providers(const OpenMpiInfo& info, const Environment& environment,
                                   Machine& machine, Strings& warnings) {
  const auto first_of = [&](const Strings& names) -> Text {
    for (const auto& name : names) {
      const std::string list = variable(environment, name).value_or(info.value(name));
      if (!list.empty())
        return site_list(name, (name.ends_with("exclude") ? "^" : "") + list.substr(0, 1000),
                         warnings);
    }
    return std::nullopt;
  };
  if (machine.stack.pml == "ob1")
    machine.stack.tcp_interfaces = first_of({"btl_tcp_if_include", "btl_tcp_if_exclude"});
  // On Omni-Path, the psm2 mtl outranks libfabric's.
  const bool has_own_mtl =
      machine.fabric.kind == FabricKind::omnipath && info.allows("mtl", "psm2");
  if (has_matching_fabric(machine) && !has_own_mtl)
    machine.stack.ofi_providers =
        first_of({"FI_PROVIDER", "mtl_ofi_provider_include", "opal_common_ofi_provider_include"});
}

void warn_of_quotes(const OpenMpiInfo& info, Strings& warnings) {
  for (const auto& [name, value] : info.values) {
    if (!is_quoted(value)) continue;
    warnings.push_back(fmt::format(
        "Open MPI keeps the quotes as part of the {} in {} = {}{}; write it without them",
        name.ends_with("filename") ? "path" : "value", name, cite(value),
        name.ends_with("filename") ? ", and so reads no file" : ""));
  }
}

}  // namespace

Text wrong_case_in(const std::string& name) {
  const auto upper = [](std::string text) {
    std::ranges::transform(text, text.begin(),
                           [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
    return text;
  };
  const std::string prefix = "OMPI_MCA_";
  const bool is_open_mpis = upper(name).starts_with(prefix);
  // Open MPI 6 sets this one itself, for its launcher.
  if (name == "OMPI_MCA_PREFIXES") return std::nullopt;
  if (!is_open_mpis && !upper(name).starts_with("UCX_")) return std::nullopt;
  const std::string right = is_open_mpis ? prefix + lower(name.substr(prefix.size())) : upper(name);
  // A few of Open MPI's parameters have capitals after their framework's name.
  const size_t checked = is_open_mpis ? name.find('_', prefix.size()) : std::string::npos;
  if (name.substr(0, checked) == right.substr(0, checked)) return std::nullopt;
  return fmt::format("{} ignores the variable {}, because {}; write {}",
                     is_open_mpis ? "Open MPI" : "UCX", name,
                     is_open_mpis ? "a parameter's name is in lower case after OMPI_MCA_"
                                  : "its names are in upper case",
                     right);
}

Text site_list(const std::string& name, const std::string& value, Strings& warnings) {
  if (value.empty()) return std::nullopt;
  if (is_plausible({.longest_text = longest_site_list}, value)) return value;
  warnings.push_back(
      fmt::format("{} is over {} bytes long or is not plain text, so it is not recorded, and a "
                  "bundle may replace it",
                  name, longest_site_list));
  return std::nullopt;
}

void describe_stack(const StackEvidence& evidence, Machine& machine, Strings& warnings) {
  const auto& [info, ucx_devices, environment, find_copy] = evidence;
  auto& stack = machine.stack;
  stack.openmpi = info.version;
  // Every build has coll/basic; without it, this is an excerpt that says nothing of the ranking.
  if (info.version && info.components.contains("coll:basic")) {
    describe_openmpi(info, ucx_devices, machine);
    // A list of components tells `check` that the site's settings were looked for too.
    if (info.values.contains("pml")) list_alternatives(info, ucx_devices, machine);
  }
  read_site_rules(info, find_copy, machine, warnings);
  if (!stack.ucc_collectives.empty())
    stack.ucc_tune = site_list(ucc_tune_variable,
                               variable(environment, ucc_tune_variable).value_or(""), warnings);
  read_openmpi_overrides(info, environment, machine);
  for (const char* name : {"MPI_UCX_RNDV_THRESH", "MPI_UCX_RNDV_SEND_NBR_THRESH"}) {
    if (variable(environment, name)) stack.ucx_outranked_by.push_back(lower(name));
  }
  if (const auto source = info.sources.find("mca_base_env_list");
      source != info.sources.end() && source->second.starts_with("file")) {
    stack.env_list = site_list(source->first, info.value(source->first), warnings);
  }
  read_interfaces_and_providers(info, environment, machine, warnings);
  if (info.is_debug_build) stack.debug_builds.emplace_back("openmpi");
  if (!has_matching_fabric(machine)) warn_of_excluded_ucx(info, warnings);
  for (const auto& entry : environment) {
    if (const Text remark = wrong_case_in(entry.first)) warnings.push_back(*remark);
  }
  warn_of_quotes(info, warnings);
  append(warnings, machine_warnings(machine));
}

}  // namespace hatmpi
