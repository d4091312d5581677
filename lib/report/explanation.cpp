#include "report/explanation.hpp"

#include <fmt/format.h>

#include <cmath>

#include "decide/candidates.hpp"
#include "decide/changes.hpp"
#include "decide/decide.hpp"
#include "machine/site_defaults.hpp"
#include "report/predicted_times.hpp"
#include "support/terminal.hpp"
#include "support/text.hpp"

namespace hatmpi {
namespace {

// The times of the nearest size within a factor of two, if any was measured.
std::pair<Cell, CellTimes> measured_near(const TimeTable& table, const Cell& cell) {
  std::pair<Cell, CellTimes> nearest{cell, {}};
  double least = std::log(2.0);
  for (const auto& [other, times] : cells_of(table, cell.collective, cell.shape)) {
    const double distance = std::abs(std::log(std::max(static_cast<double>(other.bytes), 1.0) /
                                              std::max(static_cast<double>(cell.bytes), 1.0)));
    if (distance < least) std::tie(least, nearest) = std::pair(distance, std::pair(other, times));
  }
  return nearest;
}

std::string choice_text(Collective collective, const Choice& choice) {
  if (choice.component == Component::other) return "another component than tuned";
  return (choice.component == Component::tuned ? "tuned's " : "") + describe(collective, choice);
}

// Nothing outside the rank counts that the bundle covers.
std::optional<Change> range_around(const Tuning& tuning, const Cell& cell) {
  std::optional<Change> found;
  for_each_decision(tuning, [&](Collective collective, const RankBlock& block, size_t i) {
    if (collective == cell.collective && block.min_ranks <= cell.shape.ranks &&
        cell.shape.ranks <= block.max_ranks && block.sizes[i].from_bytes <= cell.bytes) {
      found = change_of(collective, block, i);
    }
  });
  return found;
}

std::string reason_for_rule(const Tuning& tuning, const Cell& cell) {
  const Collective collective = cell.collective;
  const auto range = range_around(tuning, cell);
  if (!range) {
    return tuning.collectives.contains(collective)
               ? fmt::format("The bundle has no rules for {} ranks; it is for up to {}.",
                             cell.shape.ranks, tuning.layout.ranks())
               : fmt::format("The bundle was not made for {}.", name_of(collective));
  }
  const Decision decision = tuning.decision_for(collective, cell.shape.ranks, cell.bytes);
  if (decision.choice.is_default()) {
    return fmt::format(
        "The default stays, because {}.",
        explanation_of(decision.reason == Reason::none ? Reason::not_measured : decision.reason));
  }
  if (const auto blocker = tuning.blocked_by(collective, decision))
    return fmt::format("The rule for {} is inactive, because {} outranks it.", describe(*range),
                       *blocker);
  const auto& interval = decision.interval;
  return fmt::format(
      "The rule for {} has a {} gain of {:.2f}x{} over its whole range. The bundle is {}.",
      describe(*range), name_of(decision.origin), decision.speedup,
      interval ? fmt::format(" ({:.2f} to {:.2f})", interval->first, interval->second) : "",
      name_of(tuning.status));
}

std::string reason_against(const Tuning& tuning, const Cell& cell, const Choice& faster,
                           bool changed) {
  const Machine& machine = tuning.running();
  if (is_eligible(machine, cell, faster, tuning.rules.assumed()) &&
      !can_only_be_forced(machine, cell.collective, tuning.rules)) {
    return changed
               ? "The runner-up leads here, but a rule spans several sizes, and changes only for a "
                 "lead that is sure."
               : "The runner-up leads here, but that alone was not enough for a rule.";
  }
  return is_eligible(machine, cell, faster, all_assumptions)
             ? "The runner-up is faster, but only the fast level may have a rule for it."
             : "The runner-up is faster, but no rule can name it safely for every legal call.";
}

void add_setting_reasons(const Tuning& tuning, Collective collective, Strings& reasons) {
  for (const auto& setting : tuning.settings()) {
    const auto& traffic = setting.effect.traffic;
    if (!is_for_collectives(setting.stage) ||
        std::any_of(traffic.begin(), traffic.end(), [&](Traffic kind) {
          return !is_nonblocking_collective(kind) && collective_of(kind) == collective;
        }))
      reasons.push_back(
          fmt::format("The bundle's setting {} also acts on this call.", describe(setting)));
  }
  if (tuning.thresholds.live)
    reasons.emplace_back("The bundle's rendezvous threshold also acts on this call's messages.");
  if (!tuning.settings().empty() || tuning.thresholds.live)
    reasons.emplace_back("Measured times were all taken with the run's own settings in force.");
}

Document contender_document(const Contender& one) {
  Document document{{"runs", one.name}};
  if (one.time_us)
    document.update({{"time_us", round_to_digits(*one.time_us, 4)},
                     {"origin", name_of(one.origin)},
                     {"bytes", one.bytes}});
  return document;
}

}  // namespace

CallExplanation explain_call(const Tuning& tuning, const Dataset& dataset, const Model& model,
                             const Cell& cell) {
  const Collective collective = cell.collective;
  auto nearest = measured_near(tabulate(dataset.measurements), cell);
  CellTimes& times = nearest.second;
  if (times.empty()) times = predicted_times(tuning.running(), model, {cell})[cell];
  const auto contender = [&](const Choice& choice, const Choice& timed_as) {
    Contender one{choice_text(collective, choice)};
    const auto found = times.find(times.contains(timed_as) ? timed_as : choice);
    // The model knows only tuned's algorithms.
    if (found != times.end() &&
        (found->second.origin != Origin::predicted || choice.component == Component::tuned))
      one = {one.name, found->second.time_us, found->second.origin, nearest.first.bytes};
    return one;
  };

  const Decision decision = tuning.decision_for(collective, cell.shape.ranks, cell.bytes);
  const bool changed = !decision.choice.is_default() && !tuning.blocked_by(collective, decision);
  const bool leaves_hcoll = tuning.takes_from_hcoll(collective);
  const Choice usual = default_choice(tuning.running(), cell);
  const Choice runs =
      changed        ? after_fallbacks(collective, decision.choice, cell.shape.ranks, cell.bytes)
      : leaves_hcoll ? choice_without_hcoll(tuning.running(), cell)
                     : usual;
  CallExplanation result{cell, contender(default_choice(tuning.machine, cell), {}),
                         contender(runs, runs == usual ? Choice{} : runs), runs != usual};
  result.reasons = {reason_for_rule(tuning, cell)};

  std::optional<Choice> second;
  for (const auto& [choice, timing] : times) {
    if (choice.is_default() || choice == runs || choice == usual) continue;
    if (!second || timing.time_us < times.at(*second).time_us) second = choice;
  }
  if (second) result.runner_up = contender(*second, *second);
  if (second && result.with_bundle.time_us > result.runner_up->time_us)
    result.reasons.push_back(reason_against(tuning, cell, *second, changed));
  add_setting_reasons(tuning, collective, result.reasons);
  return result;
}

std::string CallExplanation::text() const {
  std::vector<Strings> rows{{"", "runs", "time"}};
  const auto add = [&](const char* role, const Contender& one) {
    const std::string size = one.bytes == cell.bytes ? "" : " at " + format_bytes(one.bytes);
    rows.push_back({role, one.name,
                    one.time_us ? fmt::format("{:g} us, {}{}", round_to_digits(*one.time_us, 3),
                                              name_of(one.origin), size)
                                : "unknown"});
  };
  add("Open MPI", without_bundle);
  add("the bundle", with_bundle);
  if (runner_up) add("runner-up", *runner_up);
  return fmt::format(
      "{}{} with {} ranks on {}\n\n{}\n{}\n", name_of(cell.collective),
      cell.collective == Collective::barrier ? "" : " of " + format_bytes(cell.bytes),
      cell.shape.ranks, quantity(cell.shape.nodes, "node"), format_table(rows),
      join(reasons, "\n"));
}

Document CallExplanation::document() const {
  return {{"collective", name_of(cell.collective)},
          {"ranks", cell.shape.ranks},
          {"nodes", cell.shape.nodes},
          {"bytes", cell.bytes},
          {"changed", changed},
          {"default", contender_document(without_bundle)},
          {"bundle", contender_document(with_bundle)},
          {"runner_up", runner_up ? contender_document(*runner_up) : Document()},
          {"why", reasons}};
}

}  // namespace hatmpi
