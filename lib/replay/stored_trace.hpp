#pragma once

#include "measure/program.hpp"
#include "replay/call_trace.hpp"

namespace hatmpi {

// A stored trace that was found sound. The worker reads its steps from the file.
struct StoredTrace {
  fs::path file;
  Profile profile;
  Layout layout;

  // Throws InputError.
  static StoredTrace load(const fs::path& file);
  static StoredTrace of(const fs::path& file, const CallTrace& trace);

  // Throws InputError unless the trace's ranks fill that layout, or all but a part of one node.
  void move_to(const Layout& wanted);
  // Throws InputError.
  void require_room(const Allocation& allocation) const;
  // The cost of a run is the seconds that the window took.
  ProgramRunner runner_on(const Site& site) const;
};

// By the name of their program.
using StoredTraces = std::map<std::string, StoredTrace>;

}  // namespace hatmpi
