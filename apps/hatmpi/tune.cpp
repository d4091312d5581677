#include "assess/verify.hpp"
#include "bundle/bundle.hpp"
#include "commands.hpp"
#include "site_flags.hpp"

namespace hatmpi {
namespace {

// The rest of the budget is for verification.
constexpr double measuring_share_of_time = 0.5;

struct TuneFlags {
  std::string dataset;
  std::string earlier;
  SiteFlags site;
  CampaignFlags campaign;
  BundleFlags bundle;
  int pairs = VerifyOptions().pairs;
  bool json = false;
};

Exit run_tune(const TuneFlags& flags) {
  require_room_for_bundle(flags.bundle.out);
  const Model model = load_named_model(flags.campaign.tuning.model);
  if (flags.campaign.dry_run) return plan_only(flags.site, flags.campaign, {}, model, flags.json);
  flags.campaign.check_input();
  const auto earlier =
      flags.earlier.empty() ? std::nullopt : std::optional(load_manifest(flags.earlier).tuning);
  if (flags.site.submit) return flags.site.submit_job(flags.campaign.tuning.layout, flags.json);
  const Site site = flags.site.open(flags.campaign.tuning.layout.nodes);
  Campaign campaign = flags.campaign.resolve(natural_layout(site));
  campaign.allow_tcp_fallback = flags.site.force;
  require_runnable(site, campaign.tuning.layout);

  Site measuring = site;
  measuring.deadline = now_seconds() + measuring_share_of_time * (site.deadline - now_seconds());
  const std::string dataset =
      flags.dataset.empty() ? absolute_path(flags.bundle.out).string() + ".dataset" : flags.dataset;
  const CampaignResult measured = run_live(measuring, model, campaign, dataset);
  log_shortfalls(measured);

  Manifest manifest = flags.bundle.manifest_for(model, measured.dataset, campaign.tuning);
  const VerifyOptions options{campaign.tuning.layout, campaign.plan, flags.pairs};
  Verdict verdict = verify_and_withdraw(site, manifest, options);
  if (earlier && verdict.passes())
    verdict = keep_if_as_good(site, *earlier, manifest, options).value_or(verdict);
  const Document results{{"dataset", dataset}, {"verification", verdict.document()}};
  if (!verdict.passes()) {
    print_result(
        flags.json, results,
        verdict.text() + "No bundle was written; the measurements are in " + dataset + "\n");
    return Exit::finding;
  }
  write_bundle(manifest, manifest.home);
  print_bundle(manifest, flags.json, results, "\n" + verdict.text());
  return Exit::done;
}

}  // namespace

Action define_tune(CLI::App& command) {
  auto flags = std::make_shared<TuneFlags>();
  flags->bundle.add_to(command);
  command
      .add_option("--dataset", flags->dataset,
                  "Where the measurements go (default: BUNDLE.dataset)")
      ->type_name("DATASET");
  command
      .add_option("--keep-if-as-good", flags->earlier,
                  "Keep this bundle's settings if they verify as well as the new")
      ->type_name("BUNDLE");
  flags->campaign.add_to(command);
  flags->site.add_to(command);
  add_count(command, "--pairs", flags->pairs, 2, 1000,
            "Verification launches with the bundle, and as many without (default: 4)");
  add_json_flag(command, flags->json);
  return [flags] { return run_tune(*flags); };
}

}  // namespace hatmpi
