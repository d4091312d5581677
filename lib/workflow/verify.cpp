#include "workflow/verify.hpp"

#include "bundle/bundle.hpp"
#include "dataset/dataset_file.hpp"
#include "dataset/verdicts_file.hpp"
#include "support/log.hpp"
#include "verify/failure.hpp"
#include "verify/withdrawal.hpp"
#include "workflow/site.hpp"

namespace hatmpi {
namespace {

// The verdict has cost an allocation, so a folder that cannot be written must not lose it.
template <typename Write>
bool try_to_keep(const fs::path& folder, const Write& write) {
  try {
    write();
    return true;
  } catch (const std::runtime_error& error) {
    log_warning(fmt::format("the verdict was not kept in {}: {}", folder.string(), error.what()));
    return false;
  }
}

void keep_in_datasets(const Verdict& verdict, const Tuning& tuning, const Manifest& manifest) {
  // A loss on other nodes, or over TCP, says little about those that were measured.
  if (verdict.passes() || (!verdict.caveats.empty() && verdict.broken.empty())) return;
  std::vector<Withdrawal> withdrawals;
  for (const auto& withdrawal : verdict.withdrawals())
    withdrawals.push_back(found_in(tuning, withdrawal));
  for (const fs::path dataset : manifest.datasets) {
    if (fs::exists(dataset / machine_file))
      try_to_keep(dataset, [&] { record_withdrawals(dataset, withdrawals); });
  }
}

bool stays_failed(const Tuning& tuning, const Verdict& verdict) {
  return tuning.status == Status::failed && verdict.passes() &&
         !refutes_losses(verdict.figures(), tuning.verified);
}

void record(const Verdict& verdict, Tuning& tuning) {
  // A smaller or shorter verification that finds nothing wrong does not undo a full one.
  const bool is_partial =
      !verdict.caveats.empty() || !verdict.untimed.empty() || verdict.timings.cut_short;
  if (stays_failed(tuning, verdict) ||
      (verdict.status() == Status::inconclusive && tuning.status == Status::verified && is_partial))
    return;
  // Nor does a second failure, for another reason, undo a loss.
  if (tuning.status == Status::failed && !verdict.passes() && !verdict.has_loss()) return;
  verdict.record_in(tuning);
}

// The bundle that a layout's part belongs to.
Manifest whole_with(const Manifest& part) {
  if (!part.is_part) return part;
  Manifest whole = load_manifest(part.home);
  if (whole.checksums != part.checksums)
    throw RunError("the bundle has been written again meanwhile");
  whole.update(part);
  return whole;
}

void keep_status(const Manifest& manifest) {
  if (!is_published(manifest.home)) {
    if (!manifest.has_old_loaders && edited_files(manifest, manifest.home).empty())
      rewrite_manifest(whole_with(manifest));
    return;
  }
  const fs::path file =
      failure_file_of(manifest.home, manifest.is_part ? manifest.own_layout() : any_layout);
  if (manifest.status() != Status::failed) {
    fs::remove(file);
    return;
  }
  std::vector<Verified> figures;
  for (const Level level : {Level::safe, Level::fast}) {
    if (manifest.at(level).status == Status::failed) append(figures, manifest.at(level).verified);
  }
  replace_files(file.parent_path(),
                {{file.filename(), to_yaml({{"verified", figures_document(figures)}})}});
}

// Nothing when the levels are alike, or when no time is left.
std::optional<Verdict> verify_other_level(const Site& site, const Manifest& manifest,
                                          const VerifyOptions& options) {
  if (!manifest.has_different_levels()) return std::nullopt;
  if (!manifest.other->changes_anything()) return Verdict{};
  log_info(fmt::format("verifying the {} level", name_of(manifest.other->level())));
  try {
    return verify_bundle(site, {*manifest.other, manifest.home}, options);
  } catch (const OutOfTime&) {
    log_warning(
        fmt::format("there was no time to verify the {} level", name_of(manifest.other->level())));
    return std::nullopt;
  }
}

}  // namespace

Manifest load_bundle_in_place(const std::string& bundle) {
  Manifest manifest = load_manifest(bundle);
  if (!fs::exists(manifest.home) || !fs::equivalent(manifest.home, bundle)) {
    throw InputError(
        "{} was written for {}, and points there; 'hatmpi install' gives it a new place", bundle,
        manifest.home.string());
  }
  const Strings edited = edited_files(manifest, bundle);
  if (!edited.empty()) log_warning("edited by hand: " + join(edited, ", "));
  if (!manifest.has_old_loaders || !edited.empty() || is_published(bundle)) return manifest;
  Manifest upgraded = with_both_levels(manifest);
  if (try_to_keep(bundle, [&] { write_bundle(upgraded, upgraded.home); })) {
    log_info(bundle + " was from an earlier release, and now has a safe and a fast level");
    return upgraded;
  }
  return manifest;
}

Layout layout_to_verify(const Layout& tuned_for, const Site& site) {
  const Layout natural = natural_layout(site.launcher.allocation, site.cores.count);
  Layout within{std::min(natural.nodes, tuned_for.nodes), tuned_for.ranks_per_node};
  std::erase_if(within.ranks_per_node, [&](int per_node) { return per_node > site.cores.count; });
  if (within.ranks_per_node.empty() || within.ranks() < 2)
    within.ranks_per_node = natural.ranks_per_node;
  return within;
}

KeptVerdict verify_and_keep_verdict(const Site& site, const Manifest& manifest,
                                    const VerifyOptions& options) {
  require_runnable(site, options.layout);
  if (options.layout.ranks() < manifest.tuning.layout.ranks()) {
    log_warning(fmt::format("rules for more than {} ranks cannot be verified here",
                            options.layout.ranks()));
  }
  // A default level that changes nothing must not keep the other from being verified.
  const bool has_nothing_to_time =
      !manifest.tuning.changes_anything() && manifest.has_different_levels();
  KeptVerdict result{has_nothing_to_time ? Verdict{} : verify_bundle(site, manifest, options)};
  if (result.verdict.faults.empty()) result.other = verify_other_level(site, manifest, options);

  Manifest updated = manifest;
  std::vector<std::pair<const Verdict*, Tuning*>> levels{{&result.verdict, &updated.tuning}};
  if (result.other || (manifest.other && !manifest.has_different_levels()))
    levels.emplace_back(result.other ? &*result.other : &result.verdict, &*updated.other);
  std::vector<Breakage> broken;
  for (const auto& [verdict, tuning] : levels) {
    keep_in_datasets(*verdict, *tuning, manifest);
    result.stays_failed = result.stays_failed || stays_failed(*tuning, *verdict);
    record(*verdict, *tuning);
    for (Breakage breakage : verdict->broken) {
      breakage.change = found_in(*tuning, breakage.withdrawal()).change;
      broken.push_back(breakage);
    }
  }
  if (!broken.empty() && !is_published(manifest.home) &&
      edited_files(manifest, manifest.home).empty()) {
    result.withdrawn = try_to_keep(manifest.home, [&] {
      Manifest whole = whole_with(updated);
      for (const auto& breakage : broken)
        for_each_tuning(whole, [&](Tuning& tuning) {
          withdraw_after(breakage.finding(), breakage.withdrawal(), tuning);
        });
      write_bundle(whole, whole.home);
    });
    return result;
  }
  // A call that stays broken is a loss that no later timing refutes.
  for (const auto& breakage : broken)
    updated.tuning.verified.push_back({breakage.finding(), 0, 0, 0});
  if (!broken.empty()) updated.tuning.status = Status::failed;
  try_to_keep(manifest.home, [&] { keep_status(updated); });
  return result;
}

void keep_programs_verdict(const Manifest& manifest, const Verified& figure, bool loses) {
  Manifest updated = manifest;
  Tuning& tuning = updated.tuning;
  if (loses) {
    if (tuning.status != Status::failed) tuning.verified.clear();
    tuning.verified.push_back(figure);
    tuning.status = Status::failed;
  } else if (shows_a_loss(tuning.verified) && tuning.status == Status::failed &&
             refutes_losses({figure}, tuning.verified)) {
    tuning.verified.clear();
    tuning.status = Status::unverified;
  } else {
    return;
  }
  tuning.unsettled.clear();
  try_to_keep(manifest.home, [&] { keep_status(updated); });
}

}  // namespace hatmpi
