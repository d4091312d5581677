#pragma once

#include "machine/machine.hpp"

namespace hatmpi {

struct SavedMachine {
  Machine machine;
  Strings warnings;
  // What shows that the files are of nodes which differ.
  Strings odd_nodes;
  // Files in which no parser found anything.
  Strings unrecognised;
  // All text that no parser read.
  std::string notes;
};

// Describes a machine from saved tool output: files, and folders of files and sysfs trees.
SavedMachine read_saved_machine(const Strings& paths);

}  // namespace hatmpi
