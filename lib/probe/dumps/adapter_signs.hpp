#pragma once

#include <map>

#include "machine/machine.hpp"
#include "support/text.hpp"

namespace hatmpi {

// What lspci, the kernel's log and listings of interfaces show of a node's adapters, without naming
// their ports.
class AdapterSigns {
 public:
  // Whether these lines show any.
  bool read(const Strings& lines);
  // Only where hwloc, which knows each port's own link, has said nothing.
  void apply_to(Machine& machine) const;

 private:
  // Its Gb/s, and the lanes that it lacks.
  using Link = std::pair<double, Text>;
  // Each adapter's PCIe link, by whether lspci takes it for an Ethernet adapter.
  std::map<bool, std::vector<Link>> links_;
  bool has_slingshot_ = false;
};

}  // namespace hatmpi
