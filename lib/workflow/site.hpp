#pragma once

#include "measure/session.hpp"
#include "workflow/request.hpp"

// The nodes that a command runs its jobs on.
namespace hatmpi {

struct SiteOptions {
  std::optional<double> budget;
  double timeout = 120;
  // Go on although nodes differ, or MPI has fallen back to TCP.
  bool force = false;
  bool allow_mixed_firmware = false;
  // The caller lists the findings, so none of them stops it.
  bool only_reports = false;
  // Another worker program than hatmpi's own choice, or empty.
  std::string worker;
};

// Probes the nodes, and refuses a mix. The budget counts from this call.
Site open_site(const Launcher& launcher, std::optional<int> nodes, const SiteOptions& options);
// For a command that is about to wait in a queue. Throws InputError when the Open MPI on the PATH
// is too old.
void require_supported_openmpi(const Environment& environment);

// The whole allocation, with one rank per core or slot.
Layout natural_layout(const Allocation& allocation, int cores_per_node);
// Throws InputError for a single rank, and warns of more ranks than cores.
void require_runnable(const Site& site, const Layout& layout);
// Buffers stay within the memory that the scheduler has granted, unless the plan has its own bound.
void fit_to_allocation(Plan& plan, const Allocation& allocation);
// Launches the layout once, and throws RunError when MPI has fallen back to TCP.
void require_fabric_for(const Site& site, const Layout& layout);
// The request, filled in for the site.
Campaign campaign_on(const Site& site, const CampaignRequest& request, const SiteOptions& options);

}  // namespace hatmpi
