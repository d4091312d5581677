#include "report/advice.hpp"

#include <fmt/format.h>

#include <cmath>

#include "bundle/left_alone.hpp"
#include "decide/changes.hpp"
#include "machine/site_defaults.hpp"
#include "policy/policy.hpp"
#include "report/cliffs_text.hpp"
#include "report/levels_text.hpp"
#include "report/summary.hpp"

namespace hatmpi {
namespace {

std::string measuring_step(const Manifest& manifest,
                           const std::function<double(const Layout&)>& seconds_to_tune) {
  Layout layout = manifest.tuning.layout;
  layout.nodes = std::min(layout.nodes, policy::nodes_to_measure_on);
  const double minutes = std::ceil(seconds_to_tune(layout) / 60);
  Strings words{"hatmpi",
                "tune",
                "--out",
                manifest.home.string(),
                "--nodes",
                std::to_string(manifest.tuning.layout.nodes),
                "--ranks-per-node",
                join_numbers(layout.ranks_per_node, ",")};
  if (layout != manifest.tuning.layout)
    append(words, {"--measure-nodes", std::to_string(layout.nodes)});
  if (manifest.tuning.name != manifest.tuning.machine.name)
    words.push_back("--name=" + manifest.tuning.name);
  append(words, level_flags(manifest.tuning));
  append(words, manifest.flags);
  if (!manifest.required_module.empty()) words.push_back("--requires=" + manifest.required_module);
  return fmt::format(
      "Measure {}, about {}: {}{}", quantity(layout.nodes, "node"),
      minutes <= 1 ? "a minute" : fmt::format("{:g} minutes", round_to_digits(minutes, 2)),
      shell_line(words),
      layout.nodes == 1 ? "" : "\nRun that inside an allocation, or add --submit or --hostfile.");
}

bool predicts_across_nodes(const Tuning& tuning) {
  return std::ranges::any_of(changes_in(tuning), [&](const Change& change) {
    const Origin origin =
        change.is_rule()
            ? tuning.decision_for(change.collective, change.min_ranks, change.from_bytes).origin
            : tuning.thresholds.origin;
    return origin != Origin::counted && change.max_ranks > tuning.layout.densest() &&
           !blocker_of(tuning, change);
  });
}

// For the largest job's first collective.
std::string why_not_across_nodes(const Tuning& tuning) {
  if (tuning.collectives.empty()) return "no collective was asked for";
  const Collective collective = tuning.collectives.begin()->first;
  const Decision decision = tuning.decision_for(collective, tuning.layout.ranks(), KiB);
  if (const Text blocker = tuning.blocked_by(collective, decision))
    return *blocker + " outranks tuned's rules, and its times must be measured";
  return explanation_of(decision.reason == Reason::none ? Reason::not_measured : decision.reason);
}

// Empty when the bundle is of use as it is.
std::string reason_to_measure(const Manifest& manifest) {
  const Tuning& tuning = manifest.at(Level::fast);
  if (const Text blocker = blocker_of_all_rules(tuning); blocker && !has_effect(tuning)) {
    return fmt::format("This bundle does nothing, because {} outranks all of its rules.", *blocker);
  }
  if (!manifest.evidence.empty() || !tuning.settings_left.empty()) return {};
  if (tuning.layout.nodes > 1 && !predicts_across_nodes(tuning)) {
    const std::string opening =
        removed_cliffs(tuning).empty()
            ? "Nothing useful can be predicted"
            : "This bundle removes cliffs of the defaults. Nothing more can be predicted";
    return opening + " for jobs across nodes, because " + why_not_across_nodes(tuning) + ".";
  }
  return tuning.changes_anything() ? "" : "Nothing useful can be predicted for this machine.";
}

Advice advice_on(const Tuning& tuning, const std::string& home) {
  if (!tuning.changes_anything())
    return {
        "The defaults stay, because nothing was shown to beat them. There is nothing to install."};
  if (tuning.status == Status::verified) {
    return {fmt::format("Verified: {} {:.2f}x faster.",
                        tuning.calls.empty() ? "the calls and sizes that the bundle changes run"
                                             : "by the times of its calls, the workload runs",
                        tuning.verified.empty() ? 1 : tuning.verified[0].speedup),
            "Publish it: hatmpi install " + home};
  }
  if (tuning.status == Status::inconclusive) {
    return {
        "Inconclusive: no loss was shown, but that is not enough to call the bundle verified.\n  " +
            join(tuning.unsettled, "\n  "),
        "Verify it with more time before you roll it out: hatmpi verify " + home};
  }
  return {"Not verified: the bundle's gains are expected, and have not been shown.",
          "Verify it on the cluster before you roll it out: hatmpi verify " + home};
}

}  // namespace

Advice advise(const Manifest& manifest,
              const std::function<double(const Layout&)>& seconds_to_tune) {
  const std::string home = shell_quote(manifest.home.string());
  if (manifest.status() == Status::failed) {
    return {"Failed: these same changes have lost in verification.",
            measuring_step(manifest, seconds_to_tune)};
  }
  if (!manifest.program.empty() && manifest.tuning.status == Status::verified) {
    const Verified& figure = manifest.tuning.verified.at(0);
    return {
        fmt::format(
            "Verified: the program runs {:.2f}x faster, with a 95% interval of {:.2f} to {:.2f}.",
            figure.speedup, figure.low, figure.high),
        "The bundle is for this program only. Load it in the program's jobs."};
  }
  if (!manifest.program.empty() && !manifest.tuning.changes_anything())
    return {"The defaults stay, because nothing was shown to make the program faster."};
  const Manifest part = manifest.for_layout(layout_to_advise_on(manifest));
  if (std::string reason = reason_to_measure(part); !reason.empty())
    return {reason, measuring_step(manifest, seconds_to_tune)};
  const Tuning& tuning = level_to_show(part);
  Advice advice = advice_on(tuning, home);
  if (part.is_part)
    advice.verdict += fmt::format("\nThat is with {} ranks per node.", part.own_layout());
  if (tuning.level() != manifest.tuning.level())
    advice.next_step +=
        "\nAll of this is about the fast level. The safe one, which loads by default, changes "
        "nothing.";
  return advice;
}

}  // namespace hatmpi
