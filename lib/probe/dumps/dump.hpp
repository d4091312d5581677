#pragma once

#include "machine/machine.hpp"

namespace hatmpi {

// What one tool's output says about a machine.
struct Sighting {
  // Most trusted first. hwloc counts caches where lscpu may not, but only guesses at link layers.
  enum class Tool { sysfs, port_listing, hwloc, lscpu, stack };
  Tool tool{};
  std::string source;
  Machine machine;
};

struct Dump {
  std::vector<Sighting> sightings;
  // Who runs collectives depends on the fabric too, so these wait until all dumps are read.
  Strings ompi_info_lines, ucx_devices;
  // The lines that were no known tool's.
  std::string unread;
};

// Reads the output of any number of tools, pasted together with anything between them.
Dump read_dump(std::string_view text, const std::string& source);
// One machine, without a name. Where sightings disagree, the most trusted stands, with a warning.
Machine combine_dumps(const std::vector<Dump>& dumps, Strings& warnings);

}  // namespace hatmpi
