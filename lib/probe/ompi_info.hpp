#pragma once

#include <map>
#include <set>

#include "machine/machine.hpp"

namespace hatmpi {

// What ompi_info prints, with or without --parsable.
struct OpenMpiInfo {
  Text version;
  // "coll:tuned", "pml:ucx".
  std::set<std::string> components;
  std::map<std::string, std::string> values;
  std::map<std::string, std::string> sources;
  bool is_debug_build = false;

  std::string value(const std::string& name, const std::string& otherwise = {}) const;
  bool is_on(const std::string& name) const;
  // Built, and not ruled out by the framework's include or exclude list.
  bool allows(const std::string& framework, const std::string& component) const;
};

// Open MPI keeps the quotes around a value in a parameter file.
inline bool is_quoted(std::string_view value) {
  return value.size() >= 2 && value.front() == value.back() && has_text("\"'", value.substr(0, 1));
}

// In a terminal, ompi_info breaks a parameter's line at any space. This joins the pieces again.
void unwrap_ompi_info(Strings& lines);
bool shows_a_debug_build(const std::string& line);
OpenMpiInfo parse_ompi_info(const Strings& lines);
// Fills in who would be in charge. `ucx_devices` is from read_ucx_info.
void describe_openmpi(const OpenMpiInfo& info, const Strings& ucx_devices, Machine& machine);

}  // namespace hatmpi
