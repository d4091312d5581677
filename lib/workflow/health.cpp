#include "workflow/health.hpp"

#include "support/log.hpp"

namespace hatmpi {

Checkup check_site(const Site& site, const HealthOptions& options) {
  Checkup checkup;
  MachineFindings findings = site.findings;
  try {
    if (site.can_run_mpi) checkup.health = check_health(site, options);
  } catch (const JobFailure& failure) {
    add_findings(findings, failure.findings);
    if (findings.empty()) throw;
    log_warning(fmt::format("nothing was timed, because {}", failure.what()));
    checkup.health.untested.emplace_back(failure.what());
  }
  checkup.binding = find_users_binding(site, options.nodes, options.ranks_per_node);
  add_findings(findings, checkup.health.findings);
  add_findings(findings, checkup.binding.findings());
  checkup.health.findings = findings;
  return checkup;
}

Health check_saved(const SavedMachine& saved) {
  Health health{.findings = findings_on(saved.machine)};
  if (!saved.odd_nodes.empty())
    health.findings.push_back(finding_named("nodes_differ", join(saved.odd_nodes, "; ")));
  return health;
}

MachineFindings findings_that_stop(const Site& site, int nodes, bool replaces_stack) {
  MachineFindings findings = site.findings;
  std::erase_if(findings, [&](const MachineFinding& finding) {
    return !stops_tuning(finding, nodes, replaces_stack);
  });
  return findings;
}

}  // namespace hatmpi
