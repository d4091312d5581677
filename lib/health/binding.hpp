#pragma once

#include "measure/session.hpp"

// Where the ranks of a job land when the site's defaults place them, as they do a user's.
namespace hatmpi {

struct Binding {
  // For each host, the CPUs that each of its ranks may use, as the kernel lists them.
  std::map<std::string, Strings> cpus;

  // Some ranks have fewer CPUs between them than they are.
  MachineFindings findings() const;
  std::string text() const;
};

// On up to two nodes. Empty, with a warning, when the job does not run.
Binding find_users_binding(const Site& site, int nodes, int ranks_per_node);

}  // namespace hatmpi
