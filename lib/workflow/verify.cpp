#include "workflow/verify.hpp"

#include "bundle/bundle.hpp"
#include "dataset/dataset_file.hpp"
#include "dataset/verdicts_file.hpp"
#include "support/log.hpp"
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

void keep_in_datasets(const Verdict& verdict, const Manifest& manifest) {
  // A loss on other nodes, or over TCP, says little about those that were measured.
  if (verdict.passes() || (!verdict.caveats.empty() && verdict.broken.empty())) return;
  for (const fs::path dataset : manifest.datasets) {
    if (fs::exists(dataset / machine_file))
      try_to_keep(dataset, [&] { record_withdrawals(dataset, verdict.withdrawals()); });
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
  if (const Strings edited = edited_files(manifest, bundle); !edited.empty())
    log_warning("edited by hand: " + join(edited, ", "));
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
  KeptVerdict result{verify_bundle(site, manifest, options)};
  const Verdict& verdict = result.verdict;
  keep_in_datasets(verdict, manifest);
  if (is_published(manifest.home) || !edited_files(manifest, manifest.home).empty()) return result;
  Manifest updated = manifest;
  // A smaller or shorter verification that finds nothing wrong does not undo a full one.
  if (verdict.status() == Status::inconclusive && manifest.tuning.status == Status::verified &&
      !(verdict.caveats.empty() && verdict.untimed.empty() && !verdict.timings.cut_short))
    return result;
  verdict.record_in(updated.tuning);
  if (verdict.broken.empty()) {
    try_to_keep(manifest.home, [&] { rewrite_manifest(updated); });
    return result;
  }
  for (const auto& breakage : verdict.broken)
    withdraw_after(breakage.finding(), breakage.withdrawal(), updated.tuning);
  result.withdrawn = try_to_keep(manifest.home, [&] { write_bundle(updated, updated.home); });
  return result;
}

}  // namespace hatmpi
