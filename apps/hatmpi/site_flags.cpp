#include "site_flags.hpp"

#include <iostream>
#include <set>

#include "request_words.hpp"
#include "support/terminal.hpp"
#include "support/text.hpp"
#include "workflow/submit.hpp"

namespace hatmpi {
namespace {

std::optional<double> positive_seconds(const std::string& text) {
  const auto seconds = parse_seconds(text);
  return seconds > 0.0 && seconds < 1e8 ? seconds : std::nullopt;
}

// Adds the parts to the JSON list, and returns them as a table.
std::string list_parts(const std::vector<CostEstimate::Part>& parts, const char* sizes,
                       const char* key, Document& list) {
  std::vector<Strings> table{{"sweep", "ranks", "nodes", sizes, "points", "time"}};
  list = Document::array();
  for (const auto& [name, shape, bytes, cost, launches] : parts) {
    table.push_back({name, std::to_string(shape.ranks), std::to_string(shape.nodes),
                     format_bytes(bytes), std::to_string(cost.points),
                     format_seconds(cost.seconds)});
    list.push_back({{"sweep", name},
                    {"ranks", shape.ranks},
                    {"nodes", shape.nodes},
                    {key, bytes},
                    {"points", cost.points},
                    {"seconds", round_to_digits(cost.seconds, 3)}});
  }
  return format_table(table);
}

}  // namespace

void SiteFlags::add_to(CLI::App& command) {
  parsed = &command;
  launch.add_to(command);
  constexpr const char* expected = "a duration such as 90s, 10m or 1h30m";
  add_parsed(command, "--budget", options.budget, positive_seconds, expected,
             "Wall time for the whole command (default: what the allocation has left)")
      ->type_name("TIME");
  add_parsed(command, "--timeout", options.timeout, positive_seconds, expected,
             "After this long without an answer a job counts as hung (default: 120s)")
      ->type_name("TIME");
  auto* submit_flag = command.add_flag("--submit", submit, "Run as a Slurm batch job");
  command.add_flag("--wait", wait, "Wait for that job, and exit as it does")->needs(submit_flag);
  add_slurm_flags(command, slurm);
  command.add_flag("--force", options.force,
                   "Go on although nodes differ, are slow or are misconfigured");
  command.add_flag("--allow-mixed-firmware", options.allow_mixed_firmware,
                   "Go on although the adapters' firmware differs between nodes");
  command.add_option("--worker", options.worker, "A worker program other than hatmpi's own choice")
      ->type_name("FILE");
}

std::optional<Allocation> SiteFlags::allocation() const {
  return submit ? std::nullopt : std::optional(launch.launcher().allocation);
}

Site SiteFlags::open(std::optional<int> nodes) const {
  const Launcher launcher = launch.launcher();
  if (!launcher.allocation.slurm_job && !(slurm.partition + slurm.account + slurm.time).empty())
    throw InputError("--partition, --account and --time need --submit");
  // Inside an allocation they would do nothing, and a node that is excluded would be measured.
  if (!slurm.options.empty() && !is_submitted_job())
    throw InputError("{} needs --submit", cite(slurm.options[0]));
  return open_site(launcher, nodes, options);
}

Exit SiteFlags::submit_job(const WantedLayout& layout, bool json) const {
  const Environment environment = launch.launcher().environment;
  require_supported_openmpi(environment);
  const Submission job = submit_command(request_for_batch_job(*parsed), slurm, layout,
                                        options.budget, wait, environment);
  const std::string& log = job.log;
  if (wait) (json ? std::cerr : std::cout) << wrapped(outcome_in(log), terminal_width());
  print_result(json, {{"job", job.job}, {"output", log}},
               fmt::format("{} job {}; its output is in {}\n", wait ? "Finished" : "Submitted",
                           job.job, log));
  return job.status <= static_cast<int>(Exit::finding) ? static_cast<Exit>(job.status)
                                                       : Exit::failed;
}

void CampaignFlags::add_to(CLI::App& command) {
  add_tuning_flags(command, request.tuning, model);
  stored(command.add_option("--plan", request.plan,
                            "Sizes, rank counts and repeats, as in configs/plans"))
      ->type_name("FILE");
  stored(add_count(command, "--measure-nodes", request.measured_nodes, 2, 1'000'000,
                   "Measure on this many of the --nodes, and predict the larger jobs from them"));
  stored(add_size(command, "--max-bytes", request.max_bytes, "The largest message (default: 4M)"));
  stored(add_size(command, "--max-memory", request.max_memory,
                  "Buffers per node (default: a quarter of its memory)"));
  stored(command.add_flag("--stack", request.tuning.options.settings.stack,
                          "Also try another pml, transport or device, and removing each of the "
                          "site's UCX variables"))
      ->excludes("--no-settings");
  stored(command.add_flag("--exhaustive", request.exhaustive,
                          "Measure every algorithm at every size"));
  command.add_flag("--dry-run", dry_run, "Print the plan and its cost, and measure nothing");
}

CampaignRequest CampaignFlags::request_on(const SiteFlags& site) const {
  return site.submit ? request : request.fitted_to(site.launch.launcher().allocation);
}

Exit print_dry_run(const CostEstimate& estimate, std::optional<double> budget, bool is_verified,
                   bool json) {
  const auto& [parts, left_out, total, launches, stage_seconds] = estimate;
  Document results{{"sweeps", {}},
                   {"points", total.points},
                   {"launches", launches},
                   {"seconds", round_to_digits(total.seconds, 3)}};
  std::string text = list_parts(parts, "sizes up to", "max_bytes", results["sweeps"]);
  text += fmt::format("About {} points in {} and {}, by the model's estimate.\n", total.points,
                      quantity(launches, "launch", "launches"), format_seconds(total.seconds));
  if (is_verified)
    text += "Verification comes on top of that, and may take up to half of any budget.\n";
  const std::string omissions =
      list_parts(left_out, "sizes from", "from_bytes", results["left_out"]);
  if (!left_out.empty())
    text += fmt::format("\nA budget of {} will probably leave these out:\n{}",
                        format_seconds(budget.value()), omissions);
  print_result(json, results, text);
  return Exit::done;
}

void log_shortfalls(const CampaignResult& result) {
  if (!result.complete)
    log_warning("the budget ran out before the search did; the same command continues it");
  if (const auto& names = result.untried_settings; !names.empty()) {
    log_warning(
        fmt::format("{} not tried, such as {}; run again with more "
                    "--budget, and with a new dataset for any that remain",
                    quantity(names.size(), "launch-time setting was", "launch-time settings were"),
                    *names.begin()));
  }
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
