#include "workflow/tune.hpp"

#include "bundle/bundle.hpp"
#include "commands.hpp"
#include "health/health_text.hpp"
#include "report/levels_text.hpp"
#include "request_words.hpp"
#include "tune_program.hpp"
#include "tune_workloads.hpp"
#include "workflow/health.hpp"
#include "workflow/site_tune.hpp"
#include "workflow/stored_run.hpp"
#include "workflow/submit.hpp"

namespace hatmpi {
namespace {

// Tuning around a fault would fit the settings to it, and hide it.
Exit report_fault(const TuneResult& result, const Allocation& allocation,
                  const std::string& dataset, bool json) {
  if (result.outcome == TuneOutcome::unhealthy) {
    print_result(
        json, {{"health", health_document(result.health.value(), allocation)}},
        health_text(*result.health, allocation) +
            "\nNothing was tuned. Repair what is slow or leave it out, or pass --force.\n");
  } else {
    print_result(json,
                 {{"dataset", dataset}, {"baseline", result.against_baseline.value().document()}},
                 fmt::format("{}\nNo bundle was written or changed; the measurements are in {}\n"
                             "To accept the slowdown, run the command again without --baseline.\n",
                             result.against_baseline->text(), dataset));
  }
  return Exit::finding;
}

Exit report_misconfiguration(const MachineFindings& findings, bool json) {
  print_result(json, {{"health", health_document({.findings = findings}, {})}},
               findings_text(findings) + "\nNothing was tuned. Repair that, or pass --force.\n");
  return Exit::finding;
}

// Of the level that the summary shows.
std::string verification_text(const TuneResult& result) {
  if (result.program) return program_text(*result.program);
  const Manifest shown = result.manifest.densest();
  const bool shows_other = level_to_show(shown).level() != shown.tuning.level();
  return (shows_other ? result.other_verdict.value_or(result.verdict) : result.verdict).text();
}

Exit report_tune(const TuneResult& result, const Model& model, const Allocation& allocation,
                 const std::string& dataset, bool json) {
  log_shortfalls(result.measured);
  Document results{{"dataset", dataset},
                   {"verification", result.verdict.document()},
                   {"complete", result.complete}};
  if (result.other_verdict)
    results["verification"]["other_level"] = result.other_verdict->document();
  if (result.program) {
    results.erase("verification");
    results["program"] = program_document(*result.program);
  }
  if (result.health) {
    results["health"] = health_document(*result.health, allocation);
    log_warnings(results["health"]["findings"].get<Strings>());
  }
  if (const auto& comparison = result.against_baseline) {
    results["baseline"] = comparison->document();
    (comparison->timings == 0 ? log_warning : log_info)(comparison->headline());
  }
  std::string going_on;
  if (!result.complete) {
    results["continue_with"] = command_to_repeat();
    going_on = fmt::format(
        "The time ran out. This command continues, and gets further with a larger --budget or "
        "--time:\n  {}\n",
        command_to_repeat());
  }
  if (result.outcome == TuneOutcome::written) {
    print_bundle(result.manifest, model, json, {results, verification_text(result), going_on});
    return Exit::done;
  }
  const bool failed = result.outcome == TuneOutcome::failed;
  print_result(json, results,
               fmt::format("{}No bundle was written or changed; the measurements are in {}\n{}",
                           failed ? result.verdict.text() : "", dataset, failed ? "" : going_on));
  return failed ? Exit::finding : Exit::failed;
}

Exit run_site_tune(const TuneFlags& flags) {
  if (!flags.program.words.empty() || has_one_trace(flags))
    throw InputError(
        "--site makes bundles for all jobs, so it cannot go with one program or one trace");
  load_named_model(flags.campaign.model);
  flags.campaign.request.check_input();
  const EvidenceRules& rules = flags.campaign.request.tuning.options.rules;
  Strings shaping = flags.bundle.request;
  append(shaping,
         {name_of(rules.level), name_of(flags.bundle.trust), std::to_string(rules.granted.size())});
  const TunedSite site =
      tune_site({*flags.site_file, flags.bundle.out, request_for_each_bundle(*flags.site.parsed),
                 shaping, flags.site.slurm, flags.accepts_slowdown, flags.campaign.dry_run},
                flags.site.launch.launcher().environment);
  print_result(flags.json, bundle_table_document(site.rows), bundle_table(site.rows));
  return static_cast<Exit>(site.status);
}

Exit run_tune(const TuneFlags& flags) {
  if (flags.site_file) return run_site_tune(flags);
  check_program_flags(flags);
  const int pairs = flags.pairs.value_or(VerifyOptions().pairs);
  require_room_for_bundle(flags.bundle.out);
  const Model model = load_named_model(flags.campaign.model);
  const CampaignRequest request = request_with_replays_placed(flags);
  if (flags.campaign.dry_run) {
    const auto budget = flags.site.options.budget;
    return print_dry_run(
        plan_tuning(model, plan_campaign(request, flags.site.launch.launcher(), {}), pairs,
                    !flags.skips_health, usable_seconds(budget, {})),
        budget, true, flags.json);
  }
  request.check_input();
  const auto earlier = flags.earlier.empty()
                           ? std::nullopt
                           : std::optional(with_both_levels(load_manifest(flags.earlier)));
  const auto baseline =
      flags.baseline.empty() ? std::nullopt : std::optional(load_run_of(flags.baseline));
  const std::string dataset =
      flags.dataset.empty() ? absolute_path(flags.bundle.out).string() + ".dataset" : flags.dataset;
  if (baseline && has_measurements_from(flags.baseline, dataset)) {
    throw InputError("this run would continue {} and compare it with itself; give a new --dataset",
                     dataset);
  }
  if (flags.site.submit) return flags.site.submit_job(request.measured_layout(), flags.json);
  const Site site = flags.site.open(request.measured_layout().nodes);
  const MachineFindings severe = findings_that_stop(site, static_cast<int>(site.hosts.size()),
                                                    request.tuning.options.settings.stack);
  if (!severe.empty() && !flags.site.options.force)
    return report_misconfiguration(severe, flags.json);
  const TuneOptions options{{},
                            flags.bundle,
                            dataset,
                            pairs,
                            earlier,
                            baseline,
                            !flags.skips_health,
                            flags.site.options.force};
  const TuneResult result = tune_as_asked(flags, site, model, request, options);
  const Allocation& allocation = site.launcher.allocation;
  return result.outcome >= TuneOutcome::unhealthy
             ? report_fault(result, allocation, dataset, flags.json)
             : report_tune(result, model, allocation, dataset, flags.json);
}

}  // namespace

Action define_tune(CLI::App& command) {
  auto flags = std::make_shared<TuneFlags>();
  add_bundle_flags(command, flags->bundle);
  flags->campaign.request.settings = true;
  flags->campaign.add_to(command);
  flags->site.add_to(command);
  command
      .add_option("--dataset", flags->dataset,
                  "Where the measurements go (default: BUNDLE.dataset)")
      ->type_name("DATASET");
  command
      .add_option("--keep-if-as-good", flags->earlier,
                  "Keep this bundle's settings if they verify as well as the new")
      ->type_name("BUNDLE");
  command
      .add_option("--baseline", flags->baseline,
                  "Write nothing, and exit with 3, if the machine is slower than in this run")
      ->type_name("DATASET_OR_BUNDLE");
  command.add_flag("--no-health", flags->skips_health, "Do not look for slow nodes first");
  add_count(command, "--pairs", flags->pairs, 2, 1000,
            "Verification launches with the bundle, and as many without (default: 4)");
  stored(add_count(command, "--runs", flags->runs, 10, 10'000,
                   "The most runs of a program after --, or of one trace (default: 60)"));
  flags->program.add_to(command);
  add_site_file_flag(command, flags->site_file);
  command
      .add_flag("--accept-slowdown", flags->accepts_slowdown,
                "Also replace a site's bundle whose machine has become slower")
      ->needs("--site");
  command.footer("After --, give a program or a whole mpirun command to tune on that.");
  add_json_flag(command, flags->json);
  return [flags, &command] {
    flags->bundle.request = stored_request(command);
    return run_tune(*flags);
  };
}

}  // namespace hatmpi
