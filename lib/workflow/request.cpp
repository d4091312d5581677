#include "workflow/request.hpp"

#include <utility>

#include "decide/workload_focus.hpp"
#include "replay/trace_file.hpp"
#include "support/log.hpp"
#include "workload/profile_file.hpp"

namespace hatmpi {

Layout resolve_layout(const WantedLayout& wanted, const Layout& otherwise) {
  Layout layout{wanted.nodes.value_or(otherwise.nodes),
                wanted.ranks_per_node.empty() ? otherwise.ranks_per_node : wanted.ranks_per_node};
  if (layout.ranks_per_node.empty())
    throw InputError("the machine does not say how many cores it has; give --ranks-per-node");
  if (std::int64_t{layout.nodes} * layout.densest() > max_ranks)
    throw InputError("the layout has more than the limit of {} ranks", max_ranks);
  return layout;
}

void TuningRequest::add_workloads(const Strings& files) {
  for (const fs::path file : std::set(files.begin(), files.end())) {
    std::string name = plain_name(file.filename());
    while (profiles.contains(name)) name += "_";
    profiles[name] =
        is_trace(file) ? (replays[name] = StoredTrace::load(file)).profile : load_profile(file);
  }
}

TuningOptions TuningRequest::resolve(Layout otherwise) const {
  if (options.thresholds.cap && options.thresholds.floor > *options.thresholds.cap)
    throw InputError("--min-threshold is above --max-threshold");
  TuningOptions resolved = options;
  if (!profiles.empty()) {
    focus_on(profiles, resolved);
    int nodes = 1;
    std::set<int> densities;
    for (const auto& [name, profile] : profiles) {
      nodes = std::max(nodes, profile.world.nodes);
      densities.insert(profile.world.ranks_per_node());
    }
    otherwise = {std::min(nodes, otherwise.nodes), {densities.begin(), densities.end()}};
  }
  resolved.layout = resolve_layout(layout, otherwise);
  return resolved;
}

CampaignRequest CampaignRequest::fitted_to(const Allocation& allocation) const {
  CampaignRequest fitted = *this;
  if (!measured_nodes && allocation.nodes > 1 && tuning.layout.nodes > allocation.nodes) {
    fitted.measured_nodes = allocation.nodes;
    log_warning(fmt::format(
        "the allocation has {0} of the {1} nodes, so those {0} are measured, and the rules for "
        "larger jobs are predicted from them",
        allocation.nodes, *tuning.layout.nodes));
  }
  return fitted;
}

WantedLayout CampaignRequest::measured_layout() const {
  WantedLayout layout = tuning.layout;
  if (measured_nodes) layout.nodes = std::min(*measured_nodes, layout.nodes.value_or(max_ranks));
  return layout;
}

Campaign CampaignRequest::resolve(const Layout& otherwise) const {
  const Plan usual{.settings = settings};
  Campaign campaign{plan.empty() ? usual : load_plan(plan, usual), tuning.resolve(otherwise),
                    exhaustive};
  if (int& nodes = campaign.tuning.layout.nodes; measured_nodes && nodes > *measured_nodes)
    campaign.larger_nodes = std::exchange(nodes, *measured_nodes);
  Plan& resolved = campaign.plan;
  const SettingOptions& asked = tuning.options.settings;
  resolved.settings =
      asked.enabled && (resolved.settings || asked.stack || !asked.nonblocking.empty());
  if (campaign.tuning.for_application && plan.empty()) resolved.max_bytes = GiB;
  if (campaign.tuning.names_calls()) resolved.collectives = campaign.tuning.collectives;
  resolved.max_bytes = max_bytes.value_or(resolved.max_bytes);
  if (max_memory) resolved.max_memory = max_memory;
  resolved.threshold = campaign.tuning.thresholds.enabled =
      resolved.threshold && campaign.tuning.thresholds.enabled;
  return campaign;
}

}  // namespace hatmpi
