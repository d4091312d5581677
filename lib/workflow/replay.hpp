#pragma once

#include "bundle/drift.hpp"
#include "replay/replay_result.hpp"
#include "replay/stored_trace.hpp"

namespace hatmpi {

// On the nodes and ranks that are wanted. Otherwise as it was traced, but with no more ranks on a
// node than that has slots. Throws InputError when the allocation, if there is one yet, is too
// small.
StoredTrace placed(StoredTrace replay, const WantedLayout& wanted,
                   const std::optional<Allocation>& allocation);
// One launch shows whether the worker is this hatmpi's, and whether MPI uses the fabric.
void require_worker_for(const Site& site, const Layout& layout, bool allow_tcp_fallback);
// The trace's own profile, unless its ranks now lie otherwise, so that its calls take other paths.
Profile profile_as_placed(const Site& site, const StoredTrace& replay, ProgramRunner& runner,
                          const fs::path& scratch);
// Without a bundle: as it was traced, and in turns with each of those findings replaced. It makes
// fewer runs when the time runs out.
ReplayResult time_replay(const Site& site, const StoredTrace& replay, const std::set<int>& findings,
                         int runs);

}  // namespace hatmpi
