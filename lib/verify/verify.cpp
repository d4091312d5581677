#include "verify/verify.hpp"

#include "machine/differences.hpp"
#include "support/text.hpp"

namespace hatmpi {
namespace {

// Both bundles' changes are timed. Each has had its legal calls already, against the default.
VerificationPlan plan_against_rival(const Tuning& tuning, const VerifyOptions& options) {
  VerificationPlan plan = plan_verification(tuning, options.layout, options.plan);
  append(plan.trials,
         plan_verification(options.rival->tuning, options.layout, options.plan).trials);
  for (auto& trial : plan.trials) trial.calls.clear();
  return plan;
}

}  // namespace

Verdict verdict_after(const Screening& screening, const Launches& launches) {
  Verdict verdict{{},
                  screening.broken,
                  {},
                  screening.untimed,
                  screening.missing_seconds,
                  screening.seconds_per_launch};
  const Tuning& tuning = launches.tuning();
  const Layout& layout = launches.options().layout;
  const auto& wanted = tuning.layout.ranks_per_node;
  if (layout.nodes < tuning.layout.nodes ||
      !std::includes(layout.ranks_per_node.begin(), layout.ranks_per_node.end(), wanted.begin(),
                     wanted.end())) {
    verdict.caveats.push_back(
        fmt::format("The bundle is for {} of {} ranks, and was timed on {} of {}; verify it on the "
                    "layout that it is for.",
                    quantity(tuning.layout.nodes, "node"), tuning.layout.densest(), layout.nodes,
                    layout.densest()));
  }
  const std::string drift = describe_stale(differences(tuning.machine, launches.site().machine));
  if (!drift.empty()) {
    verdict.caveats.push_back(fmt::format(
        "These nodes are not what the bundle is for ({}); verify it on those, or tune again.",
        drift));
  }
  if (const Text& fallback = launches.fallback()) {
    verdict.caveats.push_back(fmt::format(
        "The jobs ran over TCP and not over RDMA ({}); repair that, and verify again.", *fallback));
  }
  if (launches.untraced()) {
    verdict.caveats.emplace_back(
        "This libmpi does not show which algorithm runs, so the rules could not be seen in force; "
        "a shared libmpi that is linked without -Bsymbolic would settle that.");
  }
  return verdict;
}

Verdict verify_bundle(const Site& site, const Manifest& manifest, const VerifyOptions& options) {
  Launches launches(site, manifest, options);
  try {
    const Screening screening =
        screen(launches, options.rival != nullptr
                             ? plan_against_rival(manifest.tuning, options)
                             : plan_verification(manifest.tuning, options.layout, options.plan));
    Verdict verdict = verdict_after(screening, launches);
    if (!verdict.passes()) return verdict;
    if (screening.checks.empty()) throw OutOfTime();
    verdict.timings = time_checks(launches, screening, false);
    return verdict;
  } catch (const BundleFault& fault) {
    return {fault.faults};
  }
}

}  // namespace hatmpi
