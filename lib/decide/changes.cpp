#include "decide/changes.hpp"

#include <fmt/format.h>

#include "decide/levels.hpp"
#include "machine/site_defaults.hpp"

namespace hatmpi {
namespace {

void withdraw_from(RankBlock& block, const Change& rule, Reason reason) {
  std::vector<Decision> kept;
  const auto add = [&](Decision decision, Bytes from) {
    decision.from_bytes = from;
    const bool repeats = !kept.empty() && kept.back().choice.is_default() &&
                         decision.choice.is_default() && kept.back().reason == decision.reason;
    if (!repeats) kept.push_back(decision);
  };
  for (size_t i = 0; i < block.sizes.size(); ++i) {
    const Decision& decision = block.sizes[i];
    const Bytes from = std::max(decision.from_bytes, rule.from_bytes);
    const Bytes to = std::min(block.end_of(i), rule.to_bytes);
    const bool overlaps = decision.choice == rule.choice && from < to;
    if (!overlaps || decision.from_bytes < from) add(decision, decision.from_bytes);
    if (!overlaps) continue;
    add({0, {}, Origin::site_default, 1, reason}, from);
    if (to < block.end_of(i)) add(decision, to);
  }
  block.sizes = std::move(kept);
}

std::vector<Collective> reach_of(const LaunchSetting& setting) {
  if (!is_for_collectives(setting.stage)) return tunable_collectives();
  std::vector<Traffic> kinds = setting.effect.traffic;
  append(kinds, setting.effect.indirectly);
  std::vector<Collective> reached;
  for (const Traffic traffic : kinds) {
    if (is_nonblocking_collective(traffic)) continue;
    reached.push_back(collective_of(traffic).value());
    append(reached, facts_of(reached.back()).leaks_into);
  }
  return reached;
}

}  // namespace

Change change_of(Collective collective, const RankBlock& block, size_t index) {
  const Decision& decision = block.sizes[index];
  Change rule{ChangeKind::rule, collective,          decision.choice,    block.min_ranks,
              block.max_ranks,  decision.from_bytes, block.end_of(index)};
  rule.reaches = facts_of(collective).leaks_into;
  return rule;
}

std::vector<Change> changes_and_their_aids(const Tuning& tuning) {
  std::vector<Change> changes;
  for (Change change : tuning.hcoll) {
    change.variables = change.kind == ChangeKind::hcoll
                           ? Environment{{hcoll_enable_variable, "0"}}
                           : Environment{{hcoll_switch_for(change.collective), "1"}};
    change.reaches = tunable_collectives();
    changes.push_back(change);
  }
  if (tuning.thresholds.live) {
    changes.push_back({.kind = ChangeKind::threshold,
                       .variables = tuning.thresholds.values.variables(),
                       .reaches = tunable_collectives()});
  }
  for (const auto& setting : tuning.settings()) {
    changes.push_back({.kind = ChangeKind::launch,
                       .label = setting.label,
                       .variables = setting.variables,
                       .setting = setting,
                       .reaches = reach_of(setting)});
  }
  for_each_decision(tuning, [&](Collective collective, const RankBlock& block, size_t i) {
    if (!block.sizes[i].choice.is_default()) changes.push_back(change_of(collective, block, i));
  });
  for (auto& change : changes) change.assumes = assumptions_of(tuning, change);
  return changes;
}

std::vector<Change> changes_in(const Tuning& tuning) {
  std::vector<Change> changes = changes_and_their_aids(tuning);
  std::erase_if(changes, [](const Change& change) {
    return change.setting && change.setting->serves_rules();
  });
  return changes;
}

std::string sizes_text(const Change& rule) {
  const std::string from = format_bytes(rule.from_bytes);
  if (rule.to_bytes < max_message_bytes) return from + " to " + format_bytes(rule.to_bytes);
  return rule.from_bytes == 0 ? "any size" : "from " + from;
}

std::string describe(const Change& change) {
  if (change.kind == ChangeKind::threshold) return "the threshold";
  if (change.kind == ChangeKind::hcoll) return "turning hcoll off";
  if (change.kind == ChangeKind::hcoll_switch)
    return fmt::format("taking {} from hcoll", name_of(change.collective));
  if (change.kind == ChangeKind::launch) return change.label;
  return fmt::format("{} {}, {}, {} ranks", name_of(change.collective),
                     describe(change.collective, change.choice), sizes_text(change),
                     ranks_text(change.min_ranks, change.max_ranks));
}

void withdraw(Tuning& tuning, const Change& change, Reason reason) {
  if (change.kind == ChangeKind::launch) {
    LaunchSettings kept = tuning.settings();
    std::erase_if(kept,
                  [&](const LaunchSetting& setting) { return setting.label == change.label; });
    tuning.set_settings(kept);
  }
  const bool leaves_ucx =
      change.kind == ChangeKind::launch && tuning.running().stack.pml.value_or("ucx") != "ucx";
  if ((change.kind == ChangeKind::threshold || leaves_ucx) && tuning.thresholds.live) {
    tuning.thresholds.live = false;
    tuning.thresholds.reason = explanation_of(reason);
  }
  if (change.kind == ChangeKind::rule && tuning.collectives.contains(change.collective)) {
    const Change whole = forced_change(tuning, change.collective);
    const Change& rule = whole.choice == change.choice && tuning.forced.erase(change.collective) > 0
                             ? whole
                             : change;
    for (auto& block : tuning.collectives.at(change.collective)) {
      if (block.min_ranks <= rule.max_ranks && rule.min_ranks <= block.max_ranks)
        withdraw_from(block, rule, reason);
    }
  }
  std::erase_if(tuning.hcoll, [&](const Change& one) {
    return one == change || !(one.kind == ChangeKind::hcoll ? tuning.changes_any_rule()
                                                            : tuning.changes(one.collective));
  });
  drop_settings_without_rules(tuning);
}

void drop_settings_without_rules(Tuning& tuning) {
  LaunchSettings kept = tuning.settings();
  const auto is_idle = [&](const LaunchSetting& setting) {
    if (!setting.serves_rules()) return false;
    const std::vector<Change> rules = changes_in(tuning);
    return std::none_of(rules.begin(), rules.end(), [&](const Change& rule) {
      return rule.choice.component == Component::ucc && rule.to_bytes > setting.effect.from_bytes &&
             rule.collective == collective_of(setting.effect.traffic.at(0));
    });
  };
  if (std::erase_if(kept, is_idle) > 0) tuning.set_settings(kept);
}

void withdraw(Tuning& tuning, const Withdrawal& withdrawal) {
  const Change& change = withdrawal.change;
  if (change.kind == ChangeKind::threshold && change.label == name_of(Level::fast) &&
      assumptions_of(tuning, change).empty())
    return;
  withdraw(tuning,
           withdrawal.speedup || change.kind != ChangeKind::rule
               ? change
               : Change{change.kind, change.collective, change.choice},
           Reason::failed_verification);
  ThresholdDecision& thresholds = tuning.thresholds;
  if (change.kind != ChangeKind::threshold || !thresholds.values.any()) return;
  // Any other value would rest on the same sweep, which real launches have contradicted.
  thresholds.speedup = round_to_digits(withdrawal.speedup.value_or(1), 3);
  thresholds.reason =
      withdrawal.speedup
          ? fmt::format("it did not pass verification, where it gave {:.2f}x", *withdrawal.speedup)
          : "it did not pass verification, where it broke a legal call";
}

Withdrawal found_in(const Tuning& tuning, Withdrawal withdrawal) {
  Change& change = withdrawal.change;
  if (change.kind == ChangeKind::threshold && !assumptions_of(tuning, change).empty())
    change.label = name_of(Level::fast);
  return withdrawal;
}

bool affects_others(const Tuning& tuning, const Change& change) {
  return !change.is_rule() || tuning.displaces_hcoll() || !change.reaches.empty();
}

bool brings_a_component(const Tuning& tuning, const Change& change) {
  if (change.setting) return change.setting->brings_a_component();
  return change.choice.component == Component::ucc &&
         !contains(coll_components(tuning.machine), "ucc");
}

Text blocker_of(const Tuning& tuning, const Change& change) {
  if (change.kind != ChangeKind::rule) return {};
  return tuning.blocked_by(
      change.collective,
      tuning.decision_for(change.collective, change.min_ranks, change.from_bytes));
}

Text blocker_of_all_rules(const Tuning& tuning) {
  Text blocker;
  for (const auto& change : changes_in(tuning)) {
    if (change.kind != ChangeKind::rule) continue;
    blocker = blocker_of(tuning, change);
    if (!blocker) break;
  }
  return blocker;
}

bool has_effect(const Tuning& tuning) {
  return std::ranges::any_of(changes_in(tuning),
                             [&](const Change& change) { return !blocker_of(tuning, change); });
}

}  // namespace hatmpi
