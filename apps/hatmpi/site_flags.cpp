#include "site_flags.hpp"

#include <iostream>
#include <set>

#include "machine/machine_file.hpp"
#include "measure/live.hpp"
#include "measure/protocol_sweep.hpp"
#include "measure/real_cluster.hpp"
#include "measure/worker_program.hpp"
#include "probe/survey.hpp"
#include "probe/topology.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

// Only for --dry-run's estimate.
constexpr double seconds_per_launch = 1;

constexpr const char* submitted_as = "HATMPI_SUBMITTED_AS";

// What the job printed, without its progress.
std::string outcome_in(const fs::path& log) {
  std::string text;
  for (const auto& line : fs::exists(log) ? lines_of(read_bytes(log, 64 * MiB)) : Strings{}) {
    if (!is_progress_line(line)) text += line + "\n";
  }
  return text;
}

std::optional<double> positive_seconds(const std::string& text) {
  const auto seconds = parse_seconds(text);
  return seconds > 0.0 && seconds < 1e8 ? seconds : std::nullopt;
}

double deadline_for(const SiteFlags& flags, const Launcher& launcher, double start) {
  // Stopping a job in mid-request takes mpirun a second or two.
  double seconds = flags.budget ? *flags.budget - std::min(0.1 * *flags.budget, 3.0) : no_deadline;
  // The margin lets the last job end and the bundle be written before the scheduler steps in.
  if (const auto left = seconds_left(launcher.allocation, launcher.environment)) {
    seconds = std::min(seconds, *left - std::min(0.1 * *left, 60.0));
    log_info(fmt::format("the allocation has {} left", format_seconds(*left)));
  }
  return start + seconds;
}

}  // namespace

void SiteFlags::add_to(CLI::App& command) {
  launch.add_to(command);
  constexpr const char* expected = "a duration such as 90s, 10m or 1h30m";
  add_parsed(command, "--budget", budget, positive_seconds, expected,
             "Wall time for the whole command (default: what the allocation has left)")
      ->type_name("TIME");
  add_parsed(command, "--timeout", timeout, positive_seconds, expected,
             "After this long without an answer a job counts as hung (default: 120s)")
      ->type_name("TIME");
  auto* submit_flag = command.add_flag("--submit", submit, "Run as a Slurm batch job");
  command.add_flag("--wait", wait, "Wait for that job, and exit as it does")->needs(submit_flag);
  add_slurm_flags(command, slurm);
  command.add_flag("--force", force, "Go on although nodes differ, or MPI has fallen back to TCP");
  command.add_option("--worker", worker, "A worker program other than hatmpi's own choice")
      ->type_name("FILE");
}

Site SiteFlags::open(std::optional<int> nodes) const {
  const double start = now_seconds();
  unwind_on_signals();
  const Launcher launcher = launch.launcher();
  if (!launcher.allocation.slurm_job && !(slurm.partition + slurm.account + slurm.time).empty()) {
    throw InputError("--partition, --account and --time need --submit");
  }
  if (!find_program(name_of(launcher.program), launcher.environment)) {
    throw RunError("{} is not on the PATH; load an Open MPI module first",
                   name_of(launcher.program));
  }
  const Survey survey = survey_allocation(launcher, nodes.value_or(launcher.allocation.nodes));
  log_warnings(survey.warnings);
  if (!survey.odd_nodes.empty() && !force) {
    throw RunError("the nodes are not alike: {}; leave the odd ones out, or pass --force",
                   join(survey.odd_nodes, "; "));
  }
  log_warnings(survey.odd_nodes);
  const bool here = !launcher.allocation.is_given() && nodes.value_or(1) == 1;
  return {
      launcher,
      survey.machine,
      worker.empty() ? find_worker(survey.machine, launcher.environment) : absolute_path(worker),
      here ? usable_cores() : static_cast<int>(survey.machine.cpu.cores.value_or(1)),
      timeout,
      deadline_for(*this, launcher, start),
      std::make_shared<RealCluster>()};
}

Exit SiteFlags::submit_job(const LayoutFlags& layout, bool json) const {
  SlurmRequest request = slurm;
  request.nodes = layout.nodes.value_or(1);
  if (!layout.ranks_per_node.empty()) request.ranks_per_node = layout.ranks_per_node.back();
  if (request.time.empty() && budget)
    request.time = std::to_string(static_cast<int>(*budget * 1.15 / 60) + 2);
  Strings words = command_line();
  const auto end_of_flags = std::find(words.begin(), words.end(), "--");
  words.erase(
      std::remove_if(words.begin(), end_of_flags,
                     [](const auto& word) { return word == "--submit" || word == "--wait"; }),
      end_of_flags);
  Environment environment = launch.launcher().environment;
  environment[submitted_as] = shell_line(command_line());
  const Submission job = hatmpi::submit(request, words, wait, environment);
  const std::string log = fmt::format("hatmpi-{}.out", job.job);
  if (wait) (json ? std::cerr : std::cout) << outcome_in(log);
  print_result(json, {{"job", job.job}, {"output", log}},
               fmt::format("{} job {}; its output is in {}\n", wait ? "Finished" : "Submitted",
                           job.job, log));
  return job.status <= static_cast<int>(Exit::finding) ? static_cast<Exit>(job.status)
                                                       : Exit::failed;
}

std::string command_to_repeat() {
  return variable(current_environment(), submitted_as).value_or(shell_line(command_line()));
}

Layout natural_layout(const Site& site) {
  const Allocation& allocation = site.launcher.allocation;
  return {allocation.nodes,
          {std::min(site.cores_per_node, allocation.slots_per_node.value_or(site.cores_per_node))}};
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

void CampaignFlags::add_to(CLI::App& command) {
  tuning.add_to(command);
  command.add_option("--plan", plan, "Sizes, rank counts and repeats, as in configs/plans")
      ->type_name("FILE");
  add_size(command, "--max-bytes", max_bytes, "The largest message (default: 4M)");
  add_size(command, "--max-memory", max_memory,
           "Buffers per node (default: a quarter of its memory)");
  command.add_flag("--exhaustive", exhaustive, "Measure every algorithm at every size");
  command.add_flag("--dry-run", dry_run, "Print the plan and its cost, and measure nothing");
}

Campaign CampaignFlags::resolve(const Layout& otherwise) const {
  Campaign campaign{plan.empty() ? Plan{} : load_plan(plan), tuning.resolve(otherwise), exhaustive};
  Plan& resolved = campaign.plan;
  if (campaign.tuning.for_application && plan.empty()) resolved.max_bytes = GiB;
  if (!campaign.tuning.collectives.empty() || campaign.tuning.for_application)
    resolved.collectives = campaign.tuning.collectives;
  resolved.max_bytes = max_bytes.value_or(resolved.max_bytes);
  if (max_memory) resolved.max_memory = max_memory;
  resolved.threshold = campaign.tuning.thresholds.enabled =
      resolved.threshold && campaign.tuning.thresholds.enabled;
  return campaign;
}

Exit plan_only(const SiteFlags& site, const CampaignFlags& flags,
               const std::string& machine_file_path, const Model& model, bool json) {
  const Launcher launcher = site.launch.launcher();
  const Machine machine = machine_file_path.empty() ? probe_this_node(launcher.environment).machine
                                                    : load_machine(machine_file_path);
  const Campaign campaign = flags.resolve(
      natural_layout({launcher, machine, {}, static_cast<int>(machine.cpu.cores.value_or(1))}));
  return print_dry_run(
      model, machine,
      plan_sweeps(machine, campaign.tuning.layout, campaign.plan, campaign.tuning.focus), campaign,
      json);
}

Exit print_dry_run(const Model& model, const Machine& machine, const std::vector<Sweep>& sweeps,
                   const Campaign& campaign, bool json) {
  Posterior posterior(model, machine, {});
  std::vector<Strings> table{{"sweep", "ranks", "nodes", "sizes up to", "points", "time"}};
  Document list = Document::array();
  SweepCost total;
  std::set<int> launches;
  const auto add = [&](const std::string& name, const Shape& shape, Bytes largest,
                       const SweepCost& cost) {
    table.push_back({name, std::to_string(shape.ranks), std::to_string(shape.nodes),
                     format_bytes(largest), std::to_string(cost.points),
                     format_seconds(cost.seconds)});
    list.push_back({{"sweep", name},
                    {"ranks", shape.ranks},
                    {"nodes", shape.nodes},
                    {"max_bytes", largest},
                    {"points", cost.points},
                    {"seconds", round_to_digits(cost.seconds, 3)}});
    total = {total.points + cost.points, total.seconds + cost.seconds};
  };
  for (const Path path :
       campaign.plan.threshold ? paths_of(campaign.tuning.layout) : std::vector<Path>{}) {
    const int points = static_cast<int>(protocol_sizes().size() * all_sends.size()) * 3;
    add("threshold " + name_of(path), {2, path == Path::inter ? 2 : 1}, protocol_sizes().back(),
        {points, points * live_seconds_for(campaign.plan.threshold_pace, 150)});
    launches.insert(0);
  }
  for (const auto& sweep : sweeps) {
    add(name_of(sweep.collective), sweep.shape, sweep.cells.back().cell.bytes,
        expected_cost(posterior, sweep, campaign.plan.pace, campaign.exhaustive));
    launches.insert(sweep.layout);
  }
  total.seconds += seconds_per_launch * static_cast<double>(launches.size());
  print_result(
      json,
      {{"sweeps", list},
       {"points", total.points},
       {"launches", launches.size()},
       {"seconds", round_to_digits(total.seconds, 3)}},
      format_table(table) +
          fmt::format("About {} points in {} launch(es) and {}, by the model's estimate.\n",
                      total.points, launches.size(), format_seconds(total.seconds)));
  return Exit::done;
}

void log_shortfalls(const CampaignResult& result) {
  if (!result.complete)
    log_warning("the budget ran out before the search did; the same command continues it");
  std::set<std::string> failed;
  for (const auto& [cell, choice, reason] : result.failures) {
    failed.insert(fmt::format("{} {} on {} ranks ({})", name_of(cell.collective),
                              describe(cell.collective, choice), cell.shape.ranks, reason));
  }
  if (!failed.empty())
    log_warning("these failed, and are listed in failures.csv: " +
                join({failed.begin(), failed.end()}, ", "));
}

}  // namespace hatmpi
