#include "decide/larger_jobs.hpp"

#include <fmt/format.h>

#include "decide/changes.hpp"
#include "support/text.hpp"

namespace hatmpi {

void extend_to_larger_jobs(Tuning& tuning, const Tuning& larger) {
  const Layout measured = tuning.layout;
  // A forced algorithm would reach the larger jobs too, on which it was not timed.
  for (const auto collective : std::set(tuning.forced))
    withdraw(tuning, forced_change(tuning, collective), Reason::only_in_fast);
  const size_t verified_changes = changes_in(tuning).size();
  tuning.layout = larger.layout;
  for (const auto& [collective, blocks] : larger.collectives) {
    if (larger.forced.contains(collective)) continue;
    for (RankBlock block : blocks) {
      block.min_ranks = std::max(block.min_ranks, measured.ranks() + 1);
      if (block.min_ranks <= block.max_ranks) tuning.collectives[collective].push_back(block);
    }
  }
  for (const auto& note : larger.notes) {
    if (!contains(tuning.notes, note)) tuning.notes.push_back(note);
  }
  const size_t predicted = changes_in(tuning).size() - verified_changes;
  if (predicted == 0) return;
  if (verified_changes == 0) tuning.unsettled.clear();
  tuning.status = verified_changes > 0 ? Status::inconclusive : Status::unverified;
  tuning.unsettled.push_back(
      fmt::format("{} for more than {} ranks {} predicted from {} nodes, and not timed; 'hatmpi "
                  "verify' on more nodes would settle that.",
                  quantity(predicted, "rule"), measured.ranks(), predicted == 1 ? "is" : "are",
                  measured.nodes));
}

Tuning cut_to_nodes(Tuning tuning, int nodes) {
  tuning.layout.nodes = std::min(tuning.layout.nodes, nodes);
  const int ranks = tuning.layout.ranks();
  for (auto& entry : tuning.collectives) {
    std::erase_if(entry.second, [&](const RankBlock& block) { return block.min_ranks > ranks; });
    for (auto& block : entry.second) block.max_ranks = std::min(block.max_ranks, ranks);
  }
  return tuning;
}

}  // namespace hatmpi
