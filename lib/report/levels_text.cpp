#include "report/levels_text.hpp"

#include <fmt/format.h>

#include <cmath>

#include "decide/candidates.hpp"
#include "decide/changes.hpp"
#include "decide/levels.hpp"
#include "numerics/statistics.hpp"
#include "report/rule_map.hpp"
#include "report/summary.hpp"
#include "support/terminal.hpp"

namespace hatmpi {
namespace {

// An octave of sizes on a range of rank counts, in which a level has a rule.
using Call = std::tuple<Collective, int, Bytes>;

void add_changed_calls(const Tuning& tuning, std::set<Call>& calls) {
  for_each_decision(tuning, [&](Collective collective, const RankBlock& block, size_t i) {
    const Decision& decision = block.sizes[i];
    if (decision.choice.is_default() || tuning.blocked_by(collective, decision)) return;
    calls.emplace(collective, block.min_ranks, decision.from_bytes);
    for (const Bytes bytes : size_grid(collective, std::min(block.end_of(i) - 1, 4 * MiB))) {
      if (bytes > decision.from_bytes) calls.emplace(collective, block.min_ranks, bytes);
    }
  });
}

// Both levels are judged on the same calls, so that their figures can be compared.
std::string gain_of_rules(const Tuning& tuning, const std::set<Call>& calls) {
  if (calls.empty()) return "-";
  std::vector<double> gains;
  for (const auto& [collective, ranks, bytes] : calls) {
    const Decision decision = tuning.decision_for(collective, ranks, bytes);
    gains.push_back(tuning.blocked_by(collective, decision) ? 0 : std::log(decision.speedup));
  }
  return fmt::format("{:.2f}x", std::exp(mean(gains)));
}

std::string gain_text(std::optional<double> speedup) {
  return speedup ? fmt::format("{:.2f}x", *speedup) : "-";
}

}  // namespace

const Tuning& level_to_show(const Manifest& manifest) {
  const Tuning& fast = manifest.at(Level::fast);
  const bool only_fast_acts =
      !has_effect(manifest.tuning) &&
      (has_effect(fast) || (fast.changes_anything() && !manifest.tuning.changes_anything()));
  return only_fast_acts ? fast : manifest.tuning;
}

int layout_to_advise_on(const Manifest& manifest) {
  const std::vector<int>& layouts = manifest.tuning.layout.ranks_per_node;
  const auto changing = std::find_if(layouts.rbegin(), layouts.rend(), [&](int layout) {
    return changes_anything(manifest.for_layout(layout));
  });
  return changing != layouts.rend() ? *changing : layouts.back();
}

std::string level_label(const Manifest& manifest, Level level) {
  return name_of(level) + (level == manifest.tuning.level() ? " (default)" : "");
}

std::string timed_gain_text(const Tuning& tuning) {
  const Verified* overall = tuning.overall();
  return gain_text(overall != nullptr ? std::optional(overall->speedup) : std::nullopt);
}

std::vector<Strings> level_rows(const Manifest& manifest) {
  std::set<Call> calls;
  for (const Level level : {Level::safe, Level::fast}) add_changed_calls(manifest.at(level), calls);
  std::vector<Strings> rows{{"level", "changes", "expected of rules", "of the threshold",
                             "timed where it acts", "status"}};
  for (const Level level : {Level::safe, Level::fast}) {
    const Tuning& tuning = manifest.at(level);
    rows.push_back({level_label(manifest, level), std::to_string(changes_in(tuning).size()),
                    gain_of_rules(tuning, calls),
                    gain_text(tuning.thresholds.live && tuning.thresholds.origin != Origin::counted
                                  ? std::optional(tuning.thresholds.speedup)
                                  : std::nullopt),
                    timed_gain_text(tuning), name_of(tuning.status)});
  }
  return rows;
}

std::string assumptions_text(const Tuning& tuning) {
  Strings clauses;
  for (const Assumption assumption : assumptions_of(tuning))
    clauses.push_back(explanation_of(assumption));
  if (clauses.empty()) return {};
  return fmt::format("The {} level is for a program that {}.", name_of(tuning.level()),
                     join(clauses, "; that "));
}

std::string levels_text(const Manifest& manifest) {
  const Tuning& shown = level_to_show(manifest);
  const Tuning& other = manifest.at(other_than(shown.level()));
  std::string text;
  if (!other.thresholds.live && other.thresholds.range && other.thresholds.values.any() &&
      !shown.thresholds.values.any()) {
    text = fmt::format("The model suggests {} for the {} level.\n",
                       describe(other.thresholds.values), name_of(other.level()));
  }
  if (!shown.changes_anything() && !other.changes_anything()) return text;
  if (manifest.has_different_levels() && other.changes_anything()) {
    text += fmt::format("\nThe {} level changes these:\n{}", name_of(other.level()),
                        format_table(summary_rows(other)));
    for (const auto& entry : other.collectives) {
      const std::string map = rule_map(other, entry.first);
      if (!map.empty() && map != rule_map(shown, entry.first)) text += "\n" + map;
    }
  }
  text += "\n" + format_table(level_rows(manifest));
  for (const Level level : {Level::safe, Level::fast}) {
    const std::string assumptions = assumptions_text(manifest.at(level));
    if (!assumptions.empty()) text += assumptions + " 'hatmpi profile' checks that.\n";
  }
  return text;
}

std::string layouts_text(const Manifest& manifest) {
  if (manifest.layouts.empty() || !changes_anything(manifest)) return {};
  std::vector<Strings> rows{{"ranks per node", "safe changes", "fast changes", "status"}};
  std::vector<int> layouts = manifest.tuning.layout.ranks_per_node;
  layouts.push_back(any_layout);
  for (const int layout : layouts) {
    const Manifest part = manifest.for_layout(layout);
    const auto count = [&](Level level) {
      return std::to_string(changes_in(part.at(level)).size());
    };
    rows.push_back({layout == any_layout ? "any other" : std::to_string(layout), count(Level::safe),
                    count(Level::fast), layout == any_layout ? "-" : name_of(part.status())});
  }
  return fmt::format(
      "\n{}The other tables are for {} ranks per node. A job's layout comes from its "
      "Slurm allocation, or from HATMPI_RANKS_PER_NODE.\n",
      format_table(rows), manifest.tuning.layout.densest());
}

std::string usage_text(const Manifest& whole) {
  const Manifest manifest = whole.for_layout(layout_to_advise_on(whole));
  const std::string source = "source " + shell_quote((manifest.home / "env.sh").string());
  const std::string other = name_of(other_than(manifest.tuning.level()));
  if (whole.status() == Status::failed) return "Do not use it.";
  if (manifest.tuning.changes_anything()) {
    return fmt::format(
        "To use it: {}{}", source,
        manifest.has_different_levels()
            ? fmt::format("\nFor the {0} level, export HATMPI_LEVEL={0} first.", other)
            : "");
  }
  return manifest.has_different_levels()
             ? fmt::format("To use the {0} level: export HATMPI_LEVEL={0}; {1}", other, source)
             : "The bundle changes nothing, so there is no need to load it.";
}

}  // namespace hatmpi
