#include "workflow/tune.hpp"

#include "bundle/bundle.hpp"
#include "bundle/settings.hpp"
#include "dataset/verdicts_file.hpp"
#include "machine/differences.hpp"
#include "workflow/budget.hpp"

namespace hatmpi {
namespace {

// Whether the result of a run that was cut short is worth more than what is in its place.
bool is_worth_writing(const Manifest& partial) {
  if (!partial.tuning.changes_anything()) return false;
  if (!fs::exists(partial.home / manifest_file)) return true;
  const Tuning present = load_manifest(partial.home).tuning;
  const bool is_sound =
      present.changes_anything() && unsafe_rules(present).empty() &&
      describe_stale(differences(present.machine, partial.tuning.machine)).empty();
  return !is_sound ||
         (partial.tuning.status == Status::verified && present.status != Status::verified);
}

}  // namespace

TuneResult tune(const Site& site, const Model& model, const TuneOptions& options) {
  Site measuring = site;
  measuring.deadline = site.now() + measuring_share_of_time * site.seconds_left();
  const Campaign& campaign = options.campaign;
  TuneResult result{TuneOutcome::failed, run_live(measuring, model, campaign, options.dataset)};
  Manifest& manifest = result.manifest =
      manifest_for(model, result.measured.dataset, campaign.tuning, options.bundle);
  manifest.datasets = {absolute_path(options.dataset).string()};

  const VerifyOptions verifying{campaign.tuning.layout, campaign.plan, options.pairs,
                                campaign.allow_tcp_fallback};
  const WithdrawalResult rounds = verify_and_withdraw(
      site, manifest, verifying,
      [&](const Withdrawal& withdrawal) { record_withdrawals(options.dataset, {withdrawal}); });
  result.verdict = rounds.verdict;
  result.complete = result.measured.complete && !rounds.ran_out_of_time;
  if (!result.verdict.passes()) return result;
  if (options.earlier)
    result.verdict =
        keep_if_as_good(site, *options.earlier, manifest, verifying).value_or(result.verdict);

  const bool writes = result.complete || is_worth_writing(manifest);
  result.outcome = writes ? TuneOutcome::written : TuneOutcome::out_of_time;
  if (writes) write_bundle(manifest, manifest.home);
  return result;
}

}  // namespace hatmpi
