#include "workflow/site.hpp"

#include "launch/slurm.hpp"
#include "machine/site_defaults.hpp"
#include "measure/live.hpp"
#include "measure/real_cluster.hpp"
#include "measure/worker_program.hpp"
#include "openmpi/releases.hpp"
#include "probe/ompi_info.hpp"
#include "probe/survey.hpp"
#include "support/log.hpp"
#include "workflow/budget.hpp"

namespace hatmpi {

namespace {

void require_supported(const std::optional<Version>& openmpi) {
  if (!openmpi || *openmpi >= oldest_openmpi) return;
  throw InputError(
      "Open MPI {} is older than the oldest that hatmpi supports, 4.1; load a newer one",
      to_string(*openmpi));
}

void require_fit_nodes(const Survey& survey, const SiteOptions& options) {
  if (options.only_reports) return;
  if (!survey.can_run_mpi && !options.force)
    throw RunError("{}", join(sentences_of(survey.findings), "; "));
  const bool allowed =
      options.force || (options.allow_mixed_firmware && survey.only_firmware_differs);
  if (!survey.odd_nodes.empty() && !allowed) {
    throw RunError("the nodes are not alike: {}; leave the odd ones out, or pass {}",
                   join(survey.odd_nodes, "; "),
                   survey.only_firmware_differs ? "--allow-mixed-firmware" : "--force");
  }
  log_warnings(sentences_of(survey.findings));
}

NodeCores node_cores(const Survey& survey, const Allocation& allocation, bool here) {
  const auto& cpu = survey.machine.cpu;
  const int all = cores_of(survey.machine);
  // Nothing says in which sockets they are, so no rank gets more than one.
  if (here && survey.usable_cores < all) return {survey.usable_cores, 1, 1, survey.usable_cores};
  const int granted = allocation.cpus_per_node.value_or(all);
  return {all, static_cast<int>(cpu.sockets.value_or(1)), std::max(granted / all, 1),
          std::max(all - std::min(survey.usable_cores, granted), 0)};
}

}  // namespace

void require_supported_openmpi(const Environment& environment) {
  if (!find_program("ompi_info", environment)) return;
  const Outcome answer = run({{"ompi_info", "--version"}, environment}, 120);
  require_supported(parse_version(parse_ompi_info(lines_of(answer.output)).version.value_or("")));
}

Site open_site(const Launcher& launcher, std::optional<int> nodes, const SiteOptions& options) {
  const double start = now_seconds();
  unwind_on_signals();
  if (!find_program(name_of(launcher.program), launcher.environment)) {
    throw RunError("{} is not on the PATH; load an Open MPI module first",
                   name_of(launcher.program));
  }
  const Survey survey = survey_allocation(launcher, nodes.value_or(launcher.allocation.nodes));
  log_warnings(survey.warnings);
  require_supported(parse_version(survey.machine.stack.openmpi.value_or("")));
  require_fit_nodes(survey, options);
  const auto left = seconds_left(launcher.allocation, launcher.environment);
  if (left) log_info(fmt::format("the allocation has {} left", format_seconds(*left)));
  const bool here = !launcher.allocation.is_given() && nodes.value_or(1) == 1;
  return {launcher,
          survey.machine,
          options.worker.empty() ? find_worker(survey.machine, launcher.environment)
                                 : absolute_path(options.worker),
          node_cores(survey, launcher.allocation, here),
          options.timeout,
          start + usable_seconds(options.budget, left),
          std::make_shared<RealCluster>(),
          survey.hosts,
          survey.findings,
          survey.can_run_mpi};
}

Layout natural_layout(const Allocation& allocation, int cores_per_node) {
  return {allocation.nodes,
          {std::min(cores_per_node, allocation.room_per_node().value_or(cores_per_node))}};
}

void require_runnable(const Site& site, const Layout& layout) {
  if (layout.ranks() < 2)
    throw InputError("measuring takes at least two ranks; give --nodes or --ranks-per-node");
  if (layout.densest() > site.cores.count) {
    log_warning(
        fmt::format("{} ranks share {} cores, so results are checked but timings mean little",
                    layout.densest(), site.cores.count));
  }
}

void fit_to_allocation(Plan& plan, const Allocation& allocation) {
  if (!plan.max_memory && allocation.memory_per_node)
    plan.max_memory = *allocation.memory_per_node / parts_of_memory_for_buffers;
}

void require_fabric_for(const Site& site, const Layout& layout) {
  if (!has_rdma_fabric(site.machine) && !has_matching_fabric(site.machine)) return;
  with_retries([&] {
    require_fabric_in_use(*site.launch(site.job(layout.nodes, layout.densest()),
                                       without_installed_bundle(site.machine)),
                          site.machine);
  });
}

Campaign campaign_on(const Site& site, const CampaignRequest& request, const SiteOptions& options) {
  Campaign campaign = request.resolve(natural_layout(site.launcher.allocation, site.cores.count));
  campaign.allow_tcp_fallback = options.force;
  fit_to_allocation(campaign.plan, site.launcher.allocation);
  require_runnable(site, campaign.tuning.layout);
  return campaign;
}

}  // namespace hatmpi
