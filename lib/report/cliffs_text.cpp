#include "report/cliffs_text.hpp"

#include <fmt/format.h>

#include "decide/changes.hpp"
#include "openmpi/cliffs.hpp"

namespace hatmpi {
namespace {

// Counted rules of one collective on adjacent rank counts, as one range with the last one's choice.
std::vector<Change> counted_ranges(const Tuning& tuning) {
  std::vector<Change> ranges;
  for_each_decision(tuning, [&](Collective collective, const RankBlock& block, size_t i) {
    if (block.sizes[i].origin != Origin::counted) return;
    Change range = change_of(collective, block, i);
    if (!ranges.empty() && ranges.back().collective == collective &&
        ranges.back().max_ranks + 1 >= range.min_ranks) {
      range.min_ranks = ranges.back().min_ranks;
      range.from_bytes = std::min(range.from_bytes, ranges.back().from_bytes);
      range.to_bytes = std::max(range.to_bytes, ranges.back().to_bytes);
      ranges.pop_back();
    }
    ranges.push_back(range);
  });
  return ranges;
}

}  // namespace

Strings removed_cliffs(const Tuning& tuning) {
  Strings sentences;
  for (const Change& range : counted_ranges(tuning)) {
    const Collective collective = range.collective;
    const int ranks = range.max_ranks;
    const Bytes bytes = range.to_bytes - 1;
    const Choice builtin = builtin_choice_for_doubles(collective, ranks, bytes);
    sentences.push_back(fmt::format(
        "{} on {} ranks, {}: on {} ranks, Open MPI's {} takes {:.0f} steps one after another, and "
        "{} takes {:.0f}.",
        name_of(collective), ranks_text(range.min_ranks, ranks), sizes_text(range), ranks,
        describe(collective, builtin), serial_work(collective, builtin, ranks, bytes).steps,
        describe(collective, range.choice),
        serial_work(collective, range.choice, ranks, bytes).steps));
  }
  if (tuning.thresholds.live && tuning.thresholds.origin == Origin::counted) {
    sentences.push_back(
        fmt::format("MPI_Isend between nodes, from {}: this UCX never switches to rendezvous, and "
                    "sends one message for every 8 KiB.",
                    format_bytes(tuning.thresholds.values.inter.value())));
  }
  return sentences;
}

}  // namespace hatmpi
