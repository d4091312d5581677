#pragma once

#include "machine/machine.hpp"
#include "openmpi/cell.hpp"
#include "support/yaml.hpp"

// site.yaml: the partitions, MPI modules and layouts of a centre.
namespace hatmpi {

struct SiteMpi {
  // In the order of loading. None stands for the MPI of the machine file, or of the PATH.
  Strings modules = {};
  // For a computer that does not have the modules.
  Text openmpi = {};
  Text ucx = {};
  // Where the file names it, for errors.
  YamlNode source = {};

  std::string label() const { return join(modules, " "); }
};

// One partition under one MPI.
struct SiteEntry {
  std::string partition;
  SiteMpi mpi;
  Machine machine;
  fs::path machine_file;
  Layout layout;
  int measured_nodes = 0;
  YamlNode source = {};

  // Of its bundle's folder.
  std::string name() const;
};

// Throws InputError with the line of any mistake.
std::vector<SiteEntry> load_site_file(const fs::path& path);

}  // namespace hatmpi
