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

  std::string value(const std::string& name, const std::string& otherwise = {}) const;
  bool is_on(const std::string& name) const;
  // Built, and not ruled out by the framework's include or exclude list.
  bool allows(const std::string& framework, const std::string& component) const;
};

OpenMpiInfo parse_ompi_info(const Strings& lines);
// Fills the version, and who would be in charge. `ucx_devices` is from read_ucx_info.
void describe_openmpi(const OpenMpiInfo& info, const Strings& ucx_devices, Machine& machine);

}  // namespace hatmpi
