#include "workflow/site.hpp"

#include "launch/slurm.hpp"
#include "measure/real_cluster.hpp"
#include "measure/worker_program.hpp"
#include "probe/survey.hpp"
#include "probe/topology.hpp"
#include "support/log.hpp"
#include "workflow/budget.hpp"

namespace hatmpi {

Site open_site(const Launcher& launcher, std::optional<int> nodes, const SiteOptions& options) {
  const double start = now_seconds();
  unwind_on_signals();
  if (!find_program(name_of(launcher.program), launcher.environment)) {
    throw RunError("{} is not on the PATH; load an Open MPI module first",
                   name_of(launcher.program));
  }
  const Survey survey = survey_allocation(launcher, nodes.value_or(launcher.allocation.nodes));
  log_warnings(survey.warnings);
  if (!survey.odd_nodes.empty() && !options.force) {
    throw RunError("the nodes are not alike: {}; leave the odd ones out, or pass --force",
                   join(survey.odd_nodes, "; "));
  }
  log_warnings(survey.odd_nodes);
  const auto left = seconds_left(launcher.allocation, launcher.environment);
  if (left) log_info(fmt::format("the allocation has {} left", format_seconds(*left)));
  const bool here = !launcher.allocation.is_given() && nodes.value_or(1) == 1;
  return {launcher,
          survey.machine,
          options.worker.empty() ? find_worker(survey.machine, launcher.environment)
                                 : absolute_path(options.worker),
          here ? usable_cores() : static_cast<int>(survey.machine.cpu.cores.value_or(1)),
          options.timeout,
          start + usable_seconds(options.budget, left),
          std::make_shared<RealCluster>()};
}

Layout natural_layout(const Allocation& allocation, int cores_per_node) {
  return {allocation.nodes,
          {std::min(cores_per_node, allocation.slots_per_node.value_or(cores_per_node))}};
}

void require_runnable(const Site& site, const Layout& layout) {
  if (layout.ranks() < 2)
    throw InputError("measuring takes at least two ranks; give --nodes or --ranks-per-node");
  if (layout.densest() > site.cores_per_node) {
    log_warning(
        fmt::format("{} ranks share {} cores, so results are checked but timings mean little",
                    layout.densest(), site.cores_per_node));
  }
}

Campaign campaign_on(const Site& site, const CampaignRequest& request, const SiteOptions& options) {
  Campaign campaign =
      request.resolve(natural_layout(site.launcher.allocation, site.cores_per_node));
  campaign.allow_tcp_fallback = options.force;
  require_runnable(site, campaign.tuning.layout);
  return campaign;
}

}  // namespace hatmpi
