#include "simulate.hpp"

#include "dataset/dataset_file.hpp"
#include "machine/machine_file.hpp"
#include "simulate/calibration.hpp"
#include "simulate/simulation.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

Platform platform_for(const Machine& machine, const Strings& datasets) {
  if (datasets.empty()) {
    log_warning("without --calibrate the simulation has typical costs, not this machine's");
    return nominal_platform(machine);
  }
  const Dataset dataset = merge(load_datasets(datasets));
  if (dataset.machine.site != machine.site) {
    log_warning(fmt::format("the nodes and adapters will be as fast as those of {}",
                            cite(dataset.machine.name)));
  }
  log_info("calibrating on " + join(datasets, ", "));
  const Calibration fitted = calibrate(nominal_platform(machine), dataset);
  log_info(
      fmt::format("fitted {} rows with a median error of {:.1f}%; rendezvous from {}; nodes vary "
                  "by {:.1f}%, times by {:.1f}%",
                  fitted.rows, 100 * fitted.median_error, format_bytes(fitted.platform.threshold),
                  100 * fitted.platform.node_variability, 100 * fitted.platform.time_variability));
  log_debug(platform_document(fitted.platform).dump());
  return fitted.platform;
}

}  // namespace

void SimulationFlags::add_to(CLI::App& command) {
  command.add_flag("--simulate", enabled, "Ask SimGrid about the --machine, and launch nothing")
      ->needs("--machine")
      ->excludes("--replay")
      ->excludes("--submit");
  command.add_option("--calibrate", calibration, "Fit the simulation to these real measurements")
      ->type_name("DATASET")
      ->needs("--simulate");
}

CampaignResult SimulationFlags::run(const std::string& machine_path, const CampaignFlags& flags,
                                    std::optional<double> budget, const Model& model,
                                    const fs::path& out) const {
  const double deadline = now_seconds() + budget.value_or(no_deadline);
  const fs::path simulator = find_simulator();
  const Machine machine = load_machine(machine_path);
  if (!flags.tuning.layout.nodes) throw InputError("--simulate needs --nodes");
  Layout cores;
  if (machine.cpu.cores) cores.ranks_per_node = {static_cast<int>(*machine.cpu.cores)};
  Campaign campaign = flags.resolve(cores);
  // Simulated time costs no allocation, so only a budget is a reason to leave points out.
  campaign.exhaustive = campaign.exhaustive || !budget;
  const auto sweeps =
      plan_sweeps(machine, campaign.tuning.layout, campaign.plan, campaign.tuning.focus);
  SimulatedMeasurer measurer(simulator, machine, platform_for(machine, calibration));
  unwind_on_signals();
  return run_offline(measurer, machine, sweeps, model, campaign, out, deadline);
}

}  // namespace hatmpi
