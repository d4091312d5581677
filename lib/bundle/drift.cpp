#include "bundle/drift.hpp"

#include <set>

#include "bundle/bundle.hpp"
#include "decide/changes.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hatmpi {
namespace {

// These matter so much that knowing them on neither side is worth saying too.
void add_unknown_essentials(const Machine& before, const Machine& now,
                            std::vector<Difference>& found) {
  Strings essential{"cpu.model", "fabric.kind", "stack.openmpi", "stack.ucx"};
  if (before.fabric.kind != FabricKind::tcp)
    append(essential, {"fabric.adapter", "fabric.rate_gbps", "fabric.firmware"});
  for_each_fact(
      [&](const Fact& fact, const auto& old_value, const auto& new_value) {
        if (is_known(old_value) || is_known(new_value) || !contains(essential, fact.key)) return;
        found.push_back({std::string(fact.key), "unknown", "unknown", fact.on_change, true});
      },
      before, now);
}

void add_variable_differences(const Tuning& before, const Tuning& after, Strings& sentences) {
  // The values before and after, by their variable. The threshold's two are told as one.
  const std::string threshold = describe(Change{ChangeKind::threshold});
  std::map<std::string, std::array<Strings, 2>> values;
  for (const size_t side : {0, 1}) {
    for (const auto& change : changes_and_their_aids(side == 0 ? before : after)) {
      const bool is_threshold = change.kind == ChangeKind::threshold;
      for (const auto& [name, value] : change.variables)
        values[is_threshold ? threshold : name].at(side).push_back(
            is_threshold ? fmt::format("{}={}", name, value) : value);
    }
  }
  for (const auto& entry : values) {
    const auto text = [&](const Strings& list) {
      return !list.empty()              ? join(list, " and ")
             : entry.first == threshold ? "UCX's default"
                                        : "not set";
    };
    const auto& [was, is] = entry.second;
    if (was != is)
      sentences.push_back(fmt::format("{} was {} and is {}", entry.first, text(was), text(is)));
  }
}

void add_rule_differences(const Tuning& before, const Tuning& after, Collective collective,
                          Strings& sentences) {
  std::set<int> rank_starts;
  std::set<Bytes> size_starts{0};
  for (const Tuning* tuning : {&before, &after}) {
    if (!tuning->collectives.contains(collective)) continue;
    for (const auto& block : tuning->collectives.at(collective)) {
      rank_starts.insert({block.min_ranks, block.max_ranks + 1});
      for (const auto& decision : block.sizes) size_starts.insert(decision.from_bytes);
    }
  }
  for (auto ranks = rank_starts.begin();
       ranks != rank_starts.end() && std::next(ranks) != rank_starts.end(); ++ranks) {
    std::map<Bytes, std::pair<Choice, Choice>> pairs;
    for (const Bytes bytes : size_starts) {
      const std::pair both{before.decision_for(collective, *ranks, bytes).choice,
                           after.decision_for(collective, *ranks, bytes).choice};
      pairs[bytes] = both.first == both.second ? std::pair<Choice, Choice>{} : both;
    }
    merge_repeats(pairs);
    for (auto entry = pairs.begin(); entry != pairs.end(); ++entry) {
      const auto& [was, is] = entry->second;
      if (was == is) continue;
      const std::string end =
          std::next(entry) != pairs.end() ? " to " + format_bytes(std::next(entry)->first) : " up";
      sentences.push_back(
          fmt::format("{} on {} ranks, from {}{}: {} becomes {}", name_of(collective),
                      ranks_text(*ranks, *std::next(ranks) - 1), format_bytes(entry->first), end,
                      describe(collective, was), describe(collective, is)));
    }
  }
}

Strings differences_of_both_levels(const Manifest& earlier, const Manifest& later) {
  const Level level = later.tuning.level();
  const Strings by_default = level_differences(earlier.at(level), later.tuning);
  Strings sentences = by_default;
  const Level other = other_than(level);
  for (const auto& sentence : level_differences(earlier.at(other), later.at(other))) {
    if (!contains(by_default, sentence))
      sentences.push_back(fmt::format("at the {} level, {}", name_of(other), sentence));
  }
  return sentences;
}

}  // namespace

bool Drift::is_stale() const {
  return std::any_of(differences.begin(), differences.end(),
                     [](const Difference& entry) { return entry.is_stale(); });
}

bool Drift::has_unchecked() const {
  return std::any_of(differences.begin(), differences.end(),
                     [](const Difference& entry) { return entry.unchecked; });
}

Drift find_drift(const Manifest& manifest, const fs::path& folder, const Machine& now,
                 const WantedLayout& wanted) {
  const Layout& layout = manifest.tuning.layout;
  std::vector<Difference> found = differences(manifest.tuning.machine, now);
  add_unknown_essentials(manifest.tuning.machine, now, found);
  // A machine that does not mention GPUs was tuned as one without.
  if (now.gpu.count > 0 && !(manifest.tuning.machine.gpu.count > 0))
    found.push_back({"gpu.count", "0", std::to_string(*now.gpu.count)});
  if (wanted.nodes > layout.nodes)
    found.push_back({"layout.nodes", std::to_string(layout.nodes), std::to_string(*wanted.nodes)});
  if (!std::includes(layout.ranks_per_node.begin(), layout.ranks_per_node.end(),
                     wanted.ranks_per_node.begin(), wanted.ranks_per_node.end())) {
    found.push_back({"layout.ranks_per_node", join_numbers(layout.ranks_per_node, ","),
                     join_numbers(wanted.ranks_per_node, ",")});
  }
  for (const auto& file : edited_files(manifest, folder)) {
    found.push_back({file, "as written", fs::exists(folder / file) ? "edited by hand" : "missing"});
  }
  return {found};
}

Strings bundle_differences(const Manifest& earlier, const Manifest& later) {
  const Tuning& before = earlier.tuning;
  const Tuning& after = later.tuning;
  Strings sentences;
  for (const auto& difference : differences(before.machine, after.machine)) {
    sentences.push_back(fmt::format("the machine's {} was {} and is {}", difference.key,
                                    difference.before, difference.after));
  }
  if (before.layout != after.layout) {
    sentences.push_back(fmt::format(
        "the layout was {} of {} ranks and is {} of {}", quantity(before.layout.nodes, "node"),
        join_numbers(before.layout.ranks_per_node, ","), after.layout.nodes,
        join_numbers(after.layout.ranks_per_node, ",")));
  }
  if (const bool commute = after.rules.granted.contains(Assumption::commutative);
      before.rules.granted.contains(Assumption::commutative) != commute) {
    sentences.push_back(
        fmt::format("operations are {} assumed to commute", commute ? "now" : "no longer"));
  }
  if (before.level() != after.level())
    sentences.push_back(fmt::format("the {} level now loads by default", name_of(after.level())));
  const Strings in_general = differences_of_both_levels(earlier, later);
  append(sentences, in_general);
  std::set<int> layouts;
  for (const Manifest* side : {&earlier, &later}) {
    for (const auto& entry : side->layouts) layouts.insert(entry.first);
  }
  for (const int layout : layouts) {
    for (const auto& sentence :
         differences_of_both_levels(earlier.for_layout(layout), later.for_layout(layout))) {
      if (contains(in_general, sentence)) continue;
      sentences.push_back(layout == any_layout
                              ? "in any other layout, " + sentence
                              : fmt::format("with {} ranks per node, {}", layout, sentence));
    }
  }
  return sentences;
}

Strings level_differences(const Tuning& before, const Tuning& after) {
  Strings sentences;
  for (const auto collective : tunable_collectives()) {
    const bool is_forced = after.forced.contains(collective);
    if (before.forced.contains(collective) != is_forced)
      sentences.push_back(fmt::format("{} {} has one algorithm at every size and rank count",
                                      name_of(collective), is_forced ? "now" : "no longer"));
  }
  add_variable_differences(before, after, sentences);
  for (const auto collective : tunable_collectives())
    add_rule_differences(before, after, collective, sentences);
  return sentences;
}

}  // namespace hatmpi
