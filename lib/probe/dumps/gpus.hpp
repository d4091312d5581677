#pragma once

#include <set>

#include "machine/machine.hpp"

namespace hatmpi {

// What nvidia-smi, rocm-smi, lspci, Slurm or UCX's transports show of a node's GPUs.
struct GpuSigns {
  // For each kind of listing, the GPUs that it names.
  std::map<size_t, std::set<std::string>> listed;
  Text vendor;
  Count in_slurm;

  // Whether these lines show any.
  bool read(const Strings& lines);
  // Only where hwloc, which knows better, has not counted them.
  void apply_to(Machine& machine) const;
};

}  // namespace hatmpi
