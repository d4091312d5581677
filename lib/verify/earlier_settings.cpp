#include "verify/earlier_settings.hpp"

#include "decide/levels.hpp"
#include "verify/trial_bundle.hpp"

namespace hatmpi {

std::optional<Verdict> keep_if_as_good(const Site& site, const Tuning& earlier, Manifest& manifest,
                                       const VerifyOptions& options) {
  const Tuning& fresh = manifest.tuning;
  if (earlier.layout != fresh.layout || earlier.rules.granted != fresh.rules.granted ||
      earlier.status == Status::failed)
    return std::nullopt;
  Tuning kept = earlier;
  std::tie(kept.name, kept.machine, kept.rules, kept.settings_left, kept.calls) =
      std::tie(fresh.name, fresh.machine, fresh.rules, fresh.settings_left, fresh.calls);
  kept.set_settings(earlier.settings());
  if (!unsafe_changes(kept).empty()) return std::nullopt;
  try {
    const TrialBundle old_bundle(kept, manifest.home, "earlier");
    const TrialBundle new_bundle(manifest.tuning, manifest.home, "trial");
    Verdict against_default = verify_bundle(site, old_bundle.manifest, options);
    if (against_default.status() < manifest.tuning.status || !against_default.untimed.empty())
      return std::nullopt;
    VerifyOptions duel = options;
    duel.rival = &new_bundle.manifest;
    const Verdict against_new = verify_bundle(site, old_bundle.manifest, duel);
    if (!against_new.passes() || !against_new.untimed.empty()) return std::nullopt;
    against_default.record_in(kept);
    kept.notes = {"the earlier settings verified as well as freshly tuned ones, and were kept"};
    manifest.tuning = kept;
    return against_default;
  } catch (const OutOfTime&) {
    return std::nullopt;
  }
}

}  // namespace hatmpi
