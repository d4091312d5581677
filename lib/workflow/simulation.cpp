#include "workflow/simulation.hpp"

#include "dataset/dataset_file.hpp"
#include "decide/changes.hpp"
#include "machine/site_defaults.hpp"
#include "simulate/calibration.hpp"
#include "simulate/simulation.hpp"
#include "simulate/trace_simulation.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

// The bundle's settings can hand a call to another component.
Choice choice_under(const Tuning* tuning, const Machine& machine, const Cell& cell) {
  if (!is_tunable(cell.collective) || cell.shape.ranks < 2) return {};
  if (tuning == nullptr) return default_choice(machine, cell);
  const Decision decision = tuning->decision_for(cell.collective, cell.shape.ranks, cell.bytes);
  if (!decision.choice.is_default() && !tuning->blocked_by(cell.collective, decision))
    return decision.choice;
  return default_choice(machine_under(machine, tuning->settings()), cell);
}

class SimulatedReplays {
 public:
  SimulatedReplays(const CallTrace& trace, const StoredTrace& stored, const SimulatedSite& site)
      : trace_(trace), site_(site), file_(stored.file), nodes_(trace.nodes) {
    if (stored.layout == trace.layout()) return;
    for (int rank = 0; rank < std::ssize(nodes_); ++rank)
      nodes_[rank] = rank / stored.layout.densest();
  }

  ReplayResult run() {
    // All are planned first, so that a refusal comes before minutes of work.
    const TraceSimulation usual = plan(nodes_, nullptr, 0);
    const auto tuned = site_.tuning ? std::optional(plan(nodes_, &*site_.tuning, 0)) : std::nullopt;
    std::vector<TraceSimulation> replaced;
    for (const int finding : trace_.replaceable())
      replaced.push_back(plan(nodes_, nullptr, finding));
    const auto [platform, measured] = platforms_for(site_.machine, site_.calibration);
    if (measured && was_recorded_on(trace_.profile, *measured)) {
      const double as_traced =
          simulate_trace(*measured, plan(trace_.nodes, nullptr, 0), site_.deadline);
      result_.known_error = as_traced / trace_.seconds();
    }
    result_.runs = {seconds_of(platform, usual)};
    if (tuned) result_.with_bundle = seconds_of(under_bundle(platform), *tuned);
    for (const auto& simulation : replaced)
      result_.replaced[simulation.replaced_finding] = {seconds_of(platform, simulation)};
    return result_;
  }

 private:
  double seconds_of(const Platform& platform, const TraceSimulation& simulation) const {
    return simulate_trace(platform, simulation, site_.deadline) / result_.known_error.value_or(1);
  }

  TraceSimulation plan(const std::vector<int>& nodes, const Tuning* tuning, int replaced_finding) {
    TraceSimulation simulation{file_, nodes, replaced_finding};
    const TracedCollectives collectives(trace_, nodes, replaced_finding);
    for (const TracedCall& call : collectives.calls()) {
      if (!simulation.choices.contains(call.cell))
        simulation.choices[call.cell] = choice_under(tuning, site_.machine, call.cell);
      const Choice choice = simulation.choice_for(call);
      if (is_simulated_as_it_runs(call, choice)) continue;
      const Collective collective = call.cell.collective;
      result_.approximated.insert(call.is_nonblocking() ? "i" + name_of(collective)
                                                        : name_of(collective) + " " +
                                                              algorithm_name(collective, choice));
    }
    require_few_messages(trace_, collectives, simulation);
    return simulation;
  }

  // SimGrid has one threshold for all messages.
  Platform under_bundle(Platform platform) {
    const Tuning& tuning = site_.tuning.value();
    const Path path = contains(nodes_, 1) ? Path::inter : Path::intra;
    const auto threshold = tuning.thresholds.in_force().in_force(path, Send::nonblocking);
    platform.threshold = threshold.value_or(platform.threshold);
    for (const Change& change : changes_in(tuning)) {
      if (change.kind == ChangeKind::launch || (change.kind == ChangeKind::threshold && !threshold))
        result_.not_simulated.push_back(describe(change));
    }
    return platform;
  }

  const CallTrace& trace_;
  const SimulatedSite& site_;
  fs::path file_;
  std::vector<int> nodes_;
  ReplayResult result_{.is_simulated = true};
};

}  // namespace

Platforms platforms_for(const Machine& machine, const Strings& datasets) {
  if (datasets.empty()) {
    log_warning("without --calibrate the simulation has typical costs, not this machine's");
    return {nominal_platform(machine)};
  }
  const Dataset dataset = merge(load_datasets(datasets));
  const auto measured_rate = dataset.machine.fabric.rate_gbps;
  const bool has_other_rate =
      measured_rate && machine.fabric.rate_gbps && measured_rate != machine.fabric.rate_gbps;
  if (dataset.machine.site != machine.site) {
    log_warning(fmt::format("the nodes{} will be as fast as those of {}",
                            has_other_rate ? "" : " and adapters", cite(dataset.machine.name)));
  }
  Machine measured = machine;
  if (has_other_rate) measured.fabric.rate_gbps = measured_rate;
  log_info("calibrating on " + join(datasets, ", "));
  const Calibration fitted = calibrate(nominal_platform(measured), dataset);
  log_info(
      fmt::format("fitted {} rows with a median error of {:.1f}%; rendezvous from {}; nodes vary "
                  "by {:.1f}%, times by {:.1f}%",
                  fitted.rows, 100 * fitted.median_error, format_bytes(fitted.platform.threshold),
                  100 * fitted.platform.node_variability, 100 * fitted.platform.time_variability));
  log_debug(platform_document(fitted.platform).dump());
  if (!has_other_rate) return {fitted.platform, fitted.platform};
  log_info(fmt::format("the link goes from the measured {} Gb/s to {} Gb/s", *measured_rate,
                       *machine.fabric.rate_gbps));
  return {at_rate_of(fitted.platform, measured, machine), fitted.platform};
}

ReplayResult simulate_replay(const CallTrace& trace, const StoredTrace& stored,
                             const SimulatedSite& site) {
  find_simulator();
  return SimulatedReplays(trace, stored, site).run();
}

}  // namespace hatmpi
