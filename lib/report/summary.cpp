#include "report/summary.hpp"

#include <fmt/format.h>
#include <cmath>
#include <set>
#include "decide/changes.hpp"
#include "decide/levels.hpp"
#include "machine/findings.hpp"
#include "machine/site_defaults.hpp"
#include "numerics/statistics.hpp"
#include "report/cliffs_text.hpp"
#include "report/left_alone_text.hpp"
#include "report/rule_map.hpp"
#include "support/terminal.hpp"

namespace hatmpi {
namespace {

void add_threshold_cautions(const Tuning& tuning, Strings& cautions) {
  const Thresholds thresholds = tuning.thresholds.in_force();
  for (const Path path : {Path::intra, Path::inter}) {
    const bool measured = tuning.thresholds.defaults.contains({path, Send::blocking}) ||
                          tuning.thresholds.defaults.contains({path, Send::nonblocking});
    if (!measured && thresholds.in_force(path, Send::blocking) &&
        contains(paths_of(tuning.layout), path)) {
      cautions.push_back(fmt::format(
          "the threshold also applies to {}-node traffic, which was not measured", name_of(path)));
    }
  }
}

// Everything that one collective's rules of one origin change.
struct RuleSpan {
  std::set<std::string> algorithms;
  std::set<int> ranks;
  std::set<Bytes> sizes;
  std::vector<double> log_speedups;
  std::vector<double> log_lows;
  std::vector<double> log_highs;

  void add(Collective collective, const RankBlock& block, size_t i) {
    algorithms.insert(algorithm_name(collective, block.sizes[i].choice));
    ranks.insert({block.min_ranks, block.max_ranks});
    if (i + 1 < block.sizes.size())
      sizes.insert({block.sizes[i].from_bytes, block.sizes[i + 1].from_bytes});
    log_speedups.push_back(std::log(block.sizes[i].speedup));
    if (const auto& interval = block.sizes[i].interval) {
      log_lows.push_back(std::log(interval->first));
      log_highs.push_back(std::log(interval->second));
    }
  }

  std::string gain() const {
    const std::string text = fmt::format("{:.2f}x", std::exp(mean(log_speedups)));
    return log_lows.empty() ? text
                            : fmt::format("{} ({:.2f} to {:.2f})", text, std::exp(mean(log_lows)),
                                          std::exp(mean(log_highs)));
  }

  std::string choices() const { return join({algorithms.begin(), algorithms.end()}, ", "); }

  std::string place() const {
    std::string text = log_speedups.size() > 1 ? "parts of " : "";
    text += ranks_text(*ranks.begin(), *ranks.rbegin()) + " ranks";
    if (sizes.empty()) return text;
    return fmt::format("{}, {} to {}", text, format_bytes(*sizes.begin()),
                       format_bytes(*sizes.rbegin()));
  }
};

std::string where_it_acts(const LaunchSetting& setting) {
  Strings calls;
  for (const Traffic traffic : setting.effect.traffic) calls.push_back(name_of(traffic));
  std::string text = is_for_collectives(setting.stage) ? join(calls, ", ") : "messages";
  if (setting.serves_rules()) text = "UCC's ranges of " + text;
  if (setting.effect.from_bytes > 0) text += " from " + format_bytes(setting.effect.from_bytes);
  return setting.most_ranks ? fmt::format("{}, up to {} ranks", text, *setting.most_ranks) : text;
}

Strings place_origin_and_gain(const Tuning& tuning, const Change& change) {
  const std::string measured = name_of(Origin::measured);
  if (change.setting)
    return {where_it_acts(*change.setting), measured,
            fmt::format("{:.2f}x", change.setting->speedup)};
  if (change.kind != ChangeKind::threshold)
    return {describe(change), measured, "that of the rules"};
  return {"sizes that change protocol", name_of(tuning.thresholds.origin),
          tuning.thresholds.origin == Origin::counted
              ? "fewer messages"
              : fmt::format("{:.2f}x", tuning.thresholds.speedup)};
}

void add_setting_cautions(const Tuning& tuning, Strings& cautions) {
  for (const auto& setting : tuning.settings()) {
    for (const auto& [name, sites] : tuning.machine.site_settings) {
      if (!setting.variables.contains(name) && setting.variables != sites.undone_by) continue;
      cautions.push_back(
          fmt::format("the bundle overrides the site's own {}={}; make sure that it was not set "
                      "for a reason other than speed",
                      name, sites.value));
    }
  }
  if (!tuning.settings().empty()) {
    cautions.push_back(fmt::format(
        "launch-time settings apply to jobs of every size, and were timed on up to {} ranks",
        tuning.layout.ranks()));
  }
}

std::vector<Strings> change_rows(const Tuning& tuning) {
  std::map<std::tuple<bool, Collective, Origin>, RuleSpan> spans;
  for_each_decision(tuning, [&](Collective collective, const RankBlock& block, size_t i) {
    const Decision& decision = block.sizes[i];
    // A forced algorithm gets one row, with the gain where it was measured.
    if (decision.choice.is_default() ||
        (tuning.forced.contains(collective) && decision.origin != Origin::measured))
      return;
    spans[{tuning.blocked_by(collective, decision).has_value(), collective, decision.origin}].add(
        collective, block, i);
  });
  std::vector<Strings> rows;
  for (const auto& [key, span] : spans) {
    const auto& [inactive, collective, origin] = key;
    rows.push_back({name_of(collective), span.choices(),
                    tuning.forced.contains(collective) ? "every size and rank count" : span.place(),
                    name_of(origin), inactive ? "inactive" : span.gain()});
  }
  return rows;
}

}  // namespace

Strings cautions(const Tuning& tuning) {
  Strings cautions = tuning.notes;
  if (!tuning.machine.stack.openmpi)
    cautions.emplace_back(
        "the Open MPI version is unknown, so the bundle is for 4.1; --openmpi names another");
  append(cautions, sentences_of(findings_on(tuning.machine)));
  append(cautions, machine_warnings(tuning.machine));
  add_threshold_cautions(tuning, cautions);
  add_setting_cautions(tuning, cautions);
  std::set<std::string> blockers;
  for_each_decision(tuning, [&](Collective collective, const RankBlock& block, size_t i) {
    const auto blocker = tuning.blocked_by(collective, block.sizes[i]);
    if (blocker && !block.sizes[i].choice.is_default()) blockers.insert(*blocker);
  });
  for (const auto& blocker : blockers) {
    cautions.push_back(
        fmt::format("rules are inactive, because {} outranks tuned; it is only displaced where "
                    "measurements show no loss",
                    blocker));
  }
  for (const auto& entry : tuning.collectives) {
    if (tuning.layout.nodes > 1 && han_serves(tuning.running(), entry.first) &&
        !han_can_hand_over(tuning.machine, entry.first)) {
      cautions.push_back(
          fmt::format("{} between nodes stays with han, which crashes on this Open MPI when it "
                      "hands the call to tuned",
                      name_of(entry.first)));
    }
    Strings others;
    for (const auto other : facts_of(entry.first).leaks_into) others.push_back(name_of(other));
    if (others.empty() || !tuning.changes(entry.first)) continue;
    cautions.push_back(fmt::format("{} rules also reach {}, which can be built on it",
                                   name_of(entry.first), join(others, ", ")));
  }
  for (const auto& rule : unsafe_changes(tuning))
    cautions.push_back("this bundle is unsafe: " + rule);
  return cautions;
}

Strings inactivity_warnings(const Tuning& tuning) {
  const Text blocker = blocker_of_all_rules(tuning);
  if (!blocker) return {};
  return {
      fmt::format("all of the bundle's rules are inactive, because {} outranks them", *blocker)};
}

std::vector<Strings> summary_rows(const Tuning& tuning) {
  std::vector<Strings> rows{{"setting", "value", "where", "origin", "expected gain"}};
  for (const auto& change : changes_and_their_aids(tuning)) {
    for (const auto& [name, value] : change.variables) {
      rows.push_back({name, value});
      append(rows.back(), place_origin_and_gain(tuning, change));
    }
  }
  append(rows, change_rows(tuning));
  return rows;
}

std::string summary_text(const Tuning& tuning) {
  const std::vector<Strings> rows = summary_rows(tuning);
  std::string text;
  if (const Strings cliffs = removed_cliffs(tuning); !cliffs.empty())
    text = "The bundle removes these cliffs of the defaults:\n  " + join(cliffs, "\n  ") + "\n\n";
  if (rows.size() > 1) text += format_table(rows) + "\n";
  for (const auto& entry : tuning.collectives) {
    if (const std::string map = rule_map(tuning, entry.first); !map.empty()) text += map + "\n";
  }
  text += left_alone_text(tuning);
  for (const auto& caution : cautions(tuning)) text += "Note: " + caution + "\n";
  return text;
}

std::string status_text(Status status, const Strings& unsettled) {
  constexpr std::array meanings{
      "It lost, broke a call or was not in force, and 'hatmpi install' refuses it.",
      "Its gains are expected, not shown; run 'hatmpi verify' on the cluster before you roll it "
      "out.",
      "No loss was shown, but that is not enough to call it verified:",
      "It gains, and every change was in force, gave right results and was timed."};
  std::string text =
      fmt::format("Status: {}. {}\n", name_of(status), meanings.at(static_cast<size_t>(status)));
  for (const auto& question : unsettled) text += "  " + question + "\n";
  return text;
}

}  // namespace hatmpi
