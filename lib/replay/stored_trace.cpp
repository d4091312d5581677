#include "replay/stored_trace.hpp"

#include "replay/trace_file.hpp"
#include "support/text.hpp"

namespace hatmpi {

StoredTrace StoredTrace::load(const fs::path& file) { return of(file, load_trace(file)); }

StoredTrace StoredTrace::of(const fs::path& file, const CallTrace& trace) {
  if (!fs::is_regular_file(file))
    throw InputError("{} must be a plain file, because rank 0 reads it again", file.string());
  return {absolute_path(file), trace.profile, trace.layout()};
}

void StoredTrace::move_to(const Layout& wanted) {
  const int ranks = profile.world.ranks;
  if (wanted != layout &&
      (wanted.ranks_per_node.size() > 1 || divide_up(ranks, wanted.densest()) != wanted.nodes ||
       wanted.densest() > ranks)) {
    throw InputError("{} is a trace of {} ranks, so it cannot run on {} with {} each",
                     file.string(), ranks, quantity(wanted.nodes, "node"),
                     join_numbers(wanted.ranks_per_node, ","));
  }
  layout = wanted;
}

void StoredTrace::require_room(const Allocation& allocation) const {
  if (layout.nodes <= allocation.nodes) return;
  throw InputError(
      "{} is a trace of {} ranks, which need {} nodes with {} each, and hatmpi has {}; give it "
      "more with --hostfile",
      file.string(), profile.world.ranks, layout.nodes, layout.densest(), allocation.nodes);
}

ProgramRunner StoredTrace::runner_on(const Site& site) const {
  return {site,
          layout,
          {{site.worker, "--replay=" + file.string()},
           Metric(R"(@hatmpi replayed seconds=(\S+))", MetricKind::time)}};
}

}  // namespace hatmpi
