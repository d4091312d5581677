#include "workflow/bench.hpp"

#include "dataset/dataset_file.hpp"
#include "machine/machine_file.hpp"
#include "probe/probe.hpp"
#include "simulate/simulation.hpp"
#include "workflow/search_stage.hpp"
#include "workflow/simulation.hpp"
#include "workflow/site.hpp"

namespace hatmpi {

PlannedCampaign plan_campaign(const CampaignRequest& request, const Launcher& launcher,
                              const std::string& machine_path) {
  const Machine machine = machine_path.empty() ? probe_this_node(launcher.environment).machine
                                               : load_machine(machine_path);
  Campaign campaign = request.resolve(natural_layout(launcher.allocation, cores_of(machine)));
  fit_to_allocation(campaign.plan, launcher.allocation);
  return {machine, campaign, sweeps_under(machine, {}, campaign)};
}

Replay::Replay(const fs::path& recording, const CampaignRequest& request, const fs::path& out)
    : recorded_(load_dataset(recording)),
      measurer_(recorded_.measurements),
      planned_{recorded_.machine},
      out_(out) {
  if (fs::exists(out) && fs::equivalent(out, recording))
    throw InputError("--out is the dataset being replayed");
  const auto layout = layout_of(recorded_);
  if (!layout) throw InputError("{} has no collective measurements to replay", recording.string());
  Campaign& campaign = planned_.campaign = request.resolve(*layout);
  campaign.plan.threshold = campaign.plan.settings = false;
  if (!request.max_bytes && request.plan.empty()) campaign.plan.max_bytes = max_message_bytes;
  const WantedLayout& wanted = request.tuning.layout;
  const bool is_limited = wanted.nodes || !wanted.ranks_per_node.empty();
  planned_.sweeps = recorded_sweeps(
      measurer_, campaign.plan, is_limited ? std::optional(campaign.tuning.layout) : std::nullopt);
}

CampaignResult Replay::run(const Model& model, std::optional<double> budget) {
  return run_offline(measurer_, planned_.machine, planned_.sweeps, model, planned_.campaign, out_,
                     now_seconds() + budget.value_or(no_deadline));
}

CampaignResult simulate(const std::string& machine_path, const Strings& calibration,
                        const CampaignRequest& request, std::optional<double> budget,
                        const Model& model, const fs::path& out) {
  const double deadline = now_seconds() + budget.value_or(no_deadline);
  const fs::path simulator = find_simulator();
  const Machine machine = load_machine(machine_path);
  if (!request.tuning.layout.nodes) throw InputError("--simulate needs --nodes");
  Layout cores;
  if (machine.cpu.cores) cores.ranks_per_node = {static_cast<int>(*machine.cpu.cores)};
  Campaign campaign = request.resolve(cores);
  // Simulated time costs no allocation, so only a budget is a reason to leave points out.
  campaign.exhaustive = campaign.exhaustive || !budget;
  const auto sweeps =
      plan_sweeps(machine, campaign.tuning.layout, campaign.plan, campaign.tuning.focus);
  SimulatedMeasurer measurer(simulator, machine, platforms_for(machine, calibration).wanted);
  unwind_on_signals();
  return run_offline(measurer, machine, sweeps, model, campaign, out, deadline);
}

}  // namespace hatmpi
