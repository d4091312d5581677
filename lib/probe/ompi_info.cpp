#include "probe/ompi_info.hpp"

#include <fnmatch.h>

#include "openmpi/releases.hpp"

namespace hatmpi {
namespace {

constexpr size_t most_lines_of_a_parameter = 32;
constexpr std::string_view value_mark = "\" (current value: \"";
constexpr std::string_view source_mark = "\", data source: ";

// ompi_info puts quotes around a value that has a colon. Any others are part of the value.
std::string unquoted(const std::string& text) {
  const bool quoted = has_text(text, ":") && text.starts_with('"') && text.ends_with('"');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

bool starts_parameter(const std::string& line) {
  return line.starts_with("MCA ") &&
         (has_text(line, ": parameter \"") || line.ends_with(": parameter"));
}

// mca:coll:tuned:param:coll_tuned_priority:value:30
void read_parsable_line(const std::string& line, OpenMpiInfo& info) {
  const Strings fields = split(line, ":");
  if (fields.size() == 4 && line.starts_with("ompi:version:full:")) info.version = fields[3];
  if (fields.size() < 5 || fields[0] != "mca") return;
  if (fields[3] == "version") info.components.insert(fields[1] + ":" + fields[2]);
  if (fields[3] != "param" || fields.size() < 6) return;
  const size_t start = join({fields.begin(), fields.begin() + 6}, ":").size() + 1;
  const std::string rest = unquoted(line.substr(std::min(start, line.size())));
  if (fields[5] == "value") info.values[fields[4]] = rest;
  if (fields[5] == "source") info.sources[fields[4]] = rest;
}

// MCA coll tuned: parameter "coll_tuned_priority" (current value: "30", data source: ...
void read_pretty_line(const std::string& line, OpenMpiInfo& info) {
  const Strings words = split(line, " \t:");
  if (words.size() == 3 && (line.starts_with("Open MPI:") || line.starts_with("Open MPI v"))) {
    info.version = words[2].substr(words[2].starts_with('v') ? 1 : 0);
  }
  if (words.size() == 4 && has_text(line, " (Open MPI) ")) info.version = words[3];
  if (words.size() > 3 && words[0] == "MCA" && words[3] == "(MCA") {
    info.components.insert(words[1] + ":" + words[2]);
  }
  constexpr std::string_view name_mark = "parameter \"";
  const size_t name = line.find(name_mark);
  const size_t value = line.find(value_mark);
  if (name == std::string::npos || value == std::string::npos || value < name + name_mark.size())
    return;
  const std::string rest = line.substr(value + value_mark.size());
  const std::string parameter =
      line.substr(name + name_mark.size(), value - name - name_mark.size());
  const size_t source = rest.rfind(source_mark);
  if (!has_text(rest, "\"")) return;
  info.values[parameter] = rest.substr(0, source != std::string::npos ? source : rest.find('"'));
  if (source == std::string::npos) return;
  const std::string origin = rest.substr(source + source_mark.size());
  info.sources[parameter] = origin.substr(0, origin.find(", level"));
}

bool listed(const std::string& list, const std::string& name) {
  const bool excludes = list.starts_with('^');
  return list.empty() || contains(split(list, "^,"), name) != excludes;
}

// Of an entry such as "rc_mlx5/ibp65s0:1". No dump but sysfs names it, and udev renames devices.
std::string driver_of(const std::string& entry, const Machine& machine) {
  const std::string device = entry.substr(entry.find('/') + 1);
  const auto port = std::ranges::find(machine.ports, device, port_name);
  if (port != machine.ports.end() && port->driver) return *port->driver;
  const std::string adapter = port != machine.ports.end() ? port->adapter.value_or("") : "";
  if (device.starts_with("mlx4") || adapter.starts_with("ConnectX-3")) return "mlx4_core";
  return has_text(entry, "mlx5") || !adapter.empty() ? "mlx5_core"
                                                     : device.substr(0, device.find_first_of("_:"));
}

// Open MPI prefers UCX only where UCX has a transport and a driver from its two lists.
bool ucx_has_wanted_device(const OpenMpiInfo& info, const Strings& ucx_devices,
                           const Machine& machine) {
  const std::string transports =
      info.value("pml_ucx_tls", "rc_verbs,ud_verbs,rc_mlx5,dc_mlx5,ud_mlx5");
  const std::string patterns = info.value("pml_ucx_devices", "mlx*");
  if (transports == "any" && patterns == "any") return true;
  return std::any_of(ucx_devices.begin(), ucx_devices.end(), [&](const std::string& entry) {
    const size_t slash = entry.find('/');
    if (transports != "any" && !listed(transports, entry.substr(0, slash))) return false;
    const Strings wanted = split(patterns, ",");
    return std::any_of(wanted.begin(), wanted.end(), [&](const std::string& pattern) {
      return pattern == "any" ||
             ::fnmatch(pattern.c_str(), driver_of(entry, machine).c_str(), 0) == 0;
    });
  });
}

Text pml_in_charge(const OpenMpiInfo& info, const Strings& ucx_devices, const Machine& machine) {
  if (!info.values.contains("pml")) return std::nullopt;
  if (info.allows("pml", "ucx")) {
    if (!info.allows("pml", "ob1") || ucx_has_wanted_device(info, ucx_devices, machine))
      return "ucx";
    if (ucx_devices.empty() && machine.fabric.kind != FabricKind::tcp) return std::nullopt;
  }
  // cm stands aside without an mtl for the fabric.
  const bool has_mtl = has_matching_fabric(machine) &&
                       (info.allows("mtl", "ofi") || (machine.fabric.kind == FabricKind::omnipath &&
                                                      info.allows("mtl", "psm2")));
  return info.allows("pml", "cm") && (has_mtl || !info.allows("pml", "ob1")) ? "cm" : "ob1";
}

// Each is built into many an Open MPI, and carries no message unless it is told to.
Text rdma_btl_of(const OpenMpiInfo& info, const Machine& machine) {
  if (info.allows("btl", "ofi") && info.is_on("btl_ofi_mode")) return "ofi";
  if (!has_rdma_fabric(machine)) return std::nullopt;
  if (info.allows("btl", "openib") &&
      (machine.fabric.kind == FabricKind::roce || info.is_on("btl_openib_allow_ib")))
    return "openib";
  const Strings domains = split(info.value("btl_uct_memory_domains"), ",");
  const bool has_domain = std::ranges::any_of(machine.ports, [&](const Port& port) {
    return port.can_carry_rdma() && contains(domains, port.device);
  });
  return info.allows("btl", "uct") && has_domain ? Text("uct") : std::nullopt;
}

Strings coll_ranking(const OpenMpiInfo& info, const Machine& machine) {
  const std::map<std::string, int> usual_priorities{
      {"tuned", 30}, {"han", parse_version(info.version.value_or("")) >= openmpi_5 ? 35 : 0},
      {"hcoll", 90}, {"ucc", 10},
      {"basic", 10}, {"adapt", 0},
      {"sm", 0},     {"xhc", 0},
      {"acoll", 0}};
  std::multimap<std::int64_t, std::string, std::greater<>> ranked;
  for (const auto& [name, usual] : usual_priorities) {
    if (!info.allows("coll", name)) continue;
    if (name == "ucc" && !info.is_on("coll_ucc_enable")) continue;
    // hcoll needs an RDMA device to start.
    if (name == "hcoll" &&
        (info.value("coll_hcoll_enable") == "0" || machine.fabric.kind == FabricKind::tcp))
      continue;
    ranked.emplace(parse_integer(info.value("coll_" + name + "_priority")).value_or(usual), name);
  }
  Strings names;
  for (const auto& [priority, name] : ranked) {
    if (priority > 0 && !contains(names, "tuned")) names.push_back(name);
  }
  return names;
}

}  // namespace

std::string OpenMpiInfo::value(const std::string& name, const std::string& otherwise) const {
  const auto found = values.find(name);
  return found != values.end() ? found->second : otherwise;
}

bool OpenMpiInfo::is_on(const std::string& name) const {
  return !contains(Strings{"", "0", "false", "f", "no", "n", "disabled"}, lower(value(name)));
}

bool OpenMpiInfo::allows(const std::string& framework, const std::string& component) const {
  return components.contains(framework + ":" + component) && listed(value(framework), component);
}

void unwrap_ompi_info(Strings& lines) {
  for (size_t i = 0; i < lines.size(); ++i) {
    if (!has_text(lines[i], "parameter") || !starts_parameter(trim(lines[i]))) continue;
    std::string whole = trim(lines[i]);
    const size_t end = std::min(lines.size(), i + most_lines_of_a_parameter);
    for (size_t next = i + 1; next < end && !has_text(whole, ", level:"); ++next) {
      const std::string more = trim(lines[next]);
      if (more.starts_with("MCA ")) break;
      if (!more.empty()) whole += " " + more;
      // Only now are the lines known to belong together.
      if (!has_text(whole, source_mark)) continue;
      lines[i] = whole;
      for (size_t taken = i + 1; taken <= next; ++taken) lines[taken].clear();
    }
  }
}

bool shows_a_debug_build(const std::string& line) {
  return line == "option:debug:yes" || line == "Internal debug support: yes";
}

OpenMpiInfo parse_ompi_info(const Strings& lines) {
  OpenMpiInfo info;
  for (const auto& raw : lines) {
    const std::string line = trim(raw);
    if (shows_a_debug_build(line)) info.is_debug_build = true;
    if (line.starts_with("mca:") || line.starts_with("ompi:"))
      read_parsable_line(line, info);
    else
      read_pretty_line(line, info);
  }
  if (info.version && !parse_version(*info.version)) info.version.reset();
  return info;
}

void describe_openmpi(const OpenMpiInfo& info, const Strings& ucx_devices, Machine& machine) {
  machine.stack.pml = pml_in_charge(info, ucx_devices, machine);
  if (machine.stack.pml == "ob1") machine.stack.rdma_btl = rdma_btl_of(info, machine);
  machine.stack.coll = coll_ranking(info, machine);
  for (const auto collective : tunable_collectives()) {
    if (info.allows("coll", "ucc") && listed(info.value("coll_ucc_cts"), name_of(collective))) {
      machine.stack.ucc_collectives.push_back(name_of(collective));
    }
  }
}

}  // namespace hatmpi
