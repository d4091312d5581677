#pragma once

#include "commands.hpp"
#include "tuning_flags.hpp"
#include "workflow/bench.hpp"
#include "workflow/budget.hpp"
#include "workflow/site.hpp"
#include "workflow/stage.hpp"

namespace hatmpi {

// Where and for how long jobs run; shared by health, bench, tune and verify.
struct SiteFlags {
  LaunchFlags launch;
  SlurmRequest slurm;
  SiteOptions options;
  bool submit = false;
  bool wait = false;
  const CLI::App* parsed = nullptr;

  void add_to(CLI::App& command);
  // Nothing for a job that is still to be submitted.
  std::optional<Allocation> allocation() const;
  Site open(std::optional<int> nodes) const;
  // Runs this same request as a batch job.
  Exit submit_job(const WantedLayout& layout, bool json) const;
};

// What to measure; shared by bench and tune.
struct CampaignFlags {
  CampaignRequest request;
  std::string model;
  bool dry_run = false;

  void add_to(CLI::App& command);
  // For the nodes at hand. A submitted job gets nodes of its own.
  CampaignRequest request_on(const SiteFlags& site) const;
};

Exit print_dry_run(const CostEstimate& estimate, std::optional<double> budget, bool is_verified,
                   bool json);
void log_shortfalls(const CampaignResult& result);

}  // namespace hatmpi
