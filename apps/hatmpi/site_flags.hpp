#pragma once

#include "commands.hpp"
#include "measure/session.hpp"
#include "tuning_flags.hpp"
#include "workflow/campaign.hpp"

namespace hatmpi {

// Where and for how long jobs run; shared by bench, tune and verify.
struct SiteFlags {
  LaunchFlags launch;
  SlurmRequest slurm;
  std::optional<double> budget;
  double timeout = 120;
  bool submit = false;
  bool wait = false;
  bool force = false;
  std::string worker;

  void add_to(CLI::App& command);
  // Probes the nodes, and refuses a mix. The budget counts from this call.
  Site open(std::optional<int> nodes) const;
  // Runs this same command line as a batch job.
  Exit submit_job(const LayoutFlags& layout, bool json) const;
};

// This command as the user typed it, also inside the batch job that it submitted.
std::string command_to_repeat();

// The whole allocation, with one rank per core or slot.
Layout natural_layout(const Site& site);
void require_runnable(const Site& site, const Layout& layout);

// What to measure; shared by bench and tune.
struct CampaignFlags {
  TuningFlags tuning;
  std::string plan;
  std::optional<Bytes> max_bytes;
  std::optional<Bytes> max_memory;
  bool exhaustive = false;
  bool dry_run = false;

  void add_to(CLI::App& command);
  Campaign resolve(const Layout& otherwise) const;
  // Finds bad input before a job has waited in a queue for it.
  void check_input() const { resolve({1, {1}}); }
};

// --dry-run, for a machine file or else for nodes like this one. Nothing is launched.
Exit plan_only(const SiteFlags& site, const CampaignFlags& flags,
               const std::string& machine_file_path, const Model& model, bool json);
Exit print_dry_run(const Model& model, const Machine& machine, const std::vector<Sweep>& sweeps,
                   const Campaign& campaign, bool json);
void log_shortfalls(const CampaignResult& result);

}  // namespace hatmpi
