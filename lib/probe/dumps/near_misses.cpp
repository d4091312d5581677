#include "probe/dumps/near_misses.hpp"

#include <fmt/format.h>

namespace hatmpi {
namespace {

struct KnownTool {
  const char* name;
  // How its lines begin, so that anything before them is a prefix.
  Strings starts;
  // What they hold elsewhere.
  Strings parts;
  bool (*was_understood)(const Machine&);
  const char* likely_cause;
};

bool has_cores(const Machine& machine) { return machine.cpu.cores.has_value(); }
bool has_ports(const Machine& machine) { return !machine.ports.empty() || has_slingshot(machine); }

const std::vector<KnownTool>& known_tools() {
  static const std::vector<KnownTool> tools{
      {"lscpu or /proc/cpuinfo",
       {"CPU(s):", "Core(s) per socket:"},
       {"GenuineIntel", "AuthenticAMD", "BogoMIPS", "  x86_64", "  aarch64", "  ppc64le"},
       has_cores,
       "no count of cores was found; it is cut short or not in English, so give the whole of "
       "'LC_ALL=C lscpu'"},
      {"lstopo",
       {},
       {"NUMANode L#", "&lt;topology", "<object type="},
       has_cores,
       "only its whole XML is read; give 'lstopo --of xml'"},
      {"ibv_devinfo, ibstat or ibstatus",
       {"hca_id:", "CA '", "Infiniband device '"},
       {"CA type:", "link_layer:", "Link layer:"},
       has_ports,
       "no port was found; the lines that name the device or the port are missing"},
      {"a listing of adapters",
       {},
       {" ==> ", " physical_state ", "Mellanox Technologies"},
       has_ports,
       "it does not give the ports' kind and rate; give 'ibv_devinfo -v' or 'ibstat'"},
      {"ibv_devinfo or ibstat",
       {},
       {"No IB devices found", "Failed to get IB devices", "ibpanic:"},
       has_ports,
       "the tool found no adapter; run it on a compute node"},
      {"ucx_info -d",
       {"# Memory domain:", "#      Transport:"},
       {"Memory domain: ", "   Transport: "},
       [](const Machine& machine) { return !machine.stack.transports.empty(); },
       "no transport was found; it is cut short, or the '#' that starts each line was lost"},
      {"ucx_info -v",
       {"# Library version:", "# UCT version="},
       {"Library version:", "UCT version="},
       [](const Machine& machine) { return machine.stack.ucx.has_value(); },
       "no version was found; the '#' that starts each line may have been lost"},
      {"ompi_info",
       {"Open MPI:", "ompi:version:", "MCA coll", "mca:coll:"},
       {},
       [](const Machine& machine) { return machine.stack.openmpi.has_value(); },
       "Open MPI's version is missing; give the whole of 'ompi_info --all --parsable'"},
  };
  return tools;
}

// Nothing when the line is not the tool's.
Text prefix_before(const KnownTool& tool, const std::string& line) {
  for (const auto& start : tool.starts) {
    if (const size_t at = line.find(start); at != std::string::npos)
      return trim(line.substr(0, at));
  }
  const auto is_there = [&](const std::string& part) { return has_text(line, part); };
  return std::any_of(tool.parts.begin(), tool.parts.end(), is_there) ? Text("") : std::nullopt;
}

}  // namespace

void NearMisses::read(const Strings& lines, const std::string& source) {
  for (size_t tool = 0; tool < known_tools().size(); ++tool) {
    for (size_t i = 0; i < lines.size(); ++i) {
      const Text prefix = prefix_before(known_tools()[tool], lines[i]);
      if (!prefix) continue;
      auto& first = first_lines_[tool];
      // pdsh, clush and launchers end theirs like this. Other words are part of the tool's label.
      const bool is_label = prefix->ends_with(':') || prefix->ends_with(']');
      if (first.first.empty() || is_label)
        first = {fmt::format("{}:{}", source, i + 1), is_label ? *prefix : ""};
      if (is_label) break;
    }
  }
}

Strings NearMisses::warnings(const Machine& machine) const {
  Strings warnings;
  for (const auto& [index, line] : first_lines_) {
    const KnownTool& tool = known_tools()[index];
    if (tool.was_understood(machine)) continue;
    const auto& [place, prefix] = line;
    warnings.push_back(fmt::format("{}: this looks like {}, but {}", place, tool.name,
                                   prefix.empty() ? tool.likely_cause
                                                  : "its lines start with " + cite(prefix) +
                                                        "; give one node's output without that"));
  }
  return warnings;
}

}  // namespace hatmpi
