#include "assess/verify.hpp"

#include <cmath>

#include "assess/in_force.hpp"
#include "bundle/bundle.hpp"
#include "dataset/statistics.hpp"
#include "measure/live.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

// The chance of any false alarm in a whole verification, shared between its checks and its looks.
constexpr double false_alarm_chance = 0.01;
constexpr int looks = 3;
// A loss must be certain, and estimated to exceed this.
constexpr double tolerated_speedup = 0.95;
constexpr int most_rounds = 3;

std::vector<Check> checks_of_both(const Manifest& manifest, const VerifyOptions& options) {
  std::vector<Check> checks = checks_for(manifest.tuning, options.layout, options.plan);
  if (options.rival == nullptr) return checks;
  for (Check check : checks_for(options.rival->tuning, options.layout, options.plan)) {
    check.decision.reset();
    if (check.changed) checks.push_back(check);
  }
  return checks;
}

// A tuning written where every node can read it, for as long as it is being verified.
struct TrialBundle {
  TrialBundle(const Tuning& tuning, const fs::path& beside)
      : folder(made_parent(beside)), manifest{tuning, folder.path()} {
    write_bundle(manifest, manifest.home);
  }
  static fs::path made_parent(const fs::path& path) {
    fs::create_directories(path.parent_path());
    return path.parent_path();
  }

  TemporaryFolder folder;
  Manifest manifest;
};

class Verification {
 public:
  Verification(const Site& site, const Manifest& manifest, const VerifyOptions& options)
      : site_(site),
        manifest_(manifest),
        options_(options),
        proof_(manifest.tuning),
        checks_(checks_of_both(manifest, options)),
        samples_(checks_.size()) {}

  Verdict run() {
    std::vector<size_t> open(checks_.size());
    std::iota(open.begin(), open.end(), size_t{0});
    int wanted = 2 * options_.pairs;
    for (int look = 0; look < looks && !open.empty() && launch_until(wanted, open);
         ++look, wanted *= 2) {
      std::erase_if(open, [&](size_t i) { return !is_suspect(i); });
    }
    if (!verdict_.faults.empty()) return verdict_;
    if (verdict_.launches < 4) throw OutOfTime();
    for (size_t i = 0; i < checks_.size(); ++i)
      verdict_.results.push_back({checks_[i], Comparison(samples_[i]), is_loss(i)});
    if (overall_.size() >= 4) verdict_.overall.emplace(overall_);
    return verdict_;
  }

 private:
  bool is_loss(size_t i) const {
    const Comparison comparison(samples_[i]);
    return comparison.speedup() < tolerated_speedup &&
           comparison.high(false_alarm_chance / looks / static_cast<double>(checks_.size())) < 1;
  }

  bool is_suspect(size_t i) const {
    const Comparison comparison(samples_[i]);
    // A change that seems to lose is looked into however noisy it is.
    return !is_loss(i) && comparison.speedup() < tolerated_speedup &&
           (checks_[i].changed || comparison.high(0.1) < 1);
  }

  // False when it has to stop early.
  bool launch_until(int wanted, const std::vector<size_t>& open) {
    log_info(fmt::format("verifying {} check(s) in {} launches", open.size(),
                         wanted - verdict_.launches));
    int failures = 0;
    while (verdict_.launches < wanted && verdict_.faults.empty()) {
      const double start = now_seconds();
      if (start + 1.2 * launch_seconds_ > site_.deadline) return false;
      const bool with_bundle = launch_has_bundle(verdict_.launches);
      try {
        launch(with_bundle, open);
        ++verdict_.launches;
        failures = 0;
        launch_seconds_ = now_seconds() - start;
      } catch (const OutOfTime&) {
        return false;
      } catch (const JobFailure& failure) {
        if (++failures < 2) continue;
        if (!with_bundle) throw;
        verdict_.faults.push_back(fmt::format("under the bundle, {}", failure.what()));
      }
    }
    return verdict_.faults.empty();
  }

  void launch(bool with_bundle, const std::vector<size_t>& open) {
    const JobSize size = site_.job(options_.layout.nodes, options_.layout.densest());
    const Manifest* loaded = with_bundle ? &manifest_ : options_.rival;
    Session session(site_, size,
                    loaded != nullptr ? Environment{} : without_installed_bundle(site_.machine),
                    loaded != nullptr ? loaded->home / "env.sh" : fs::path());
    // Ranks that read different rules would hang or corrupt what follows.
    if (with_bundle && verdict_.launches == 1)
      verdict_.faults = settings_faults(session, manifest_);
    if (!verdict_.faults.empty()) return;
    std::map<size_t, Sample> taken;
    for (const size_t i : open) taken[i] = time_check(session, checks_[i], with_bundle);
    std::vector<double> times;
    std::vector<double> controls;
    for (const auto& [i, sample] : taken) {
      samples_[i].push_back(sample);
      if (!checks_[i].changed) continue;
      times.push_back(sample.log_time);
      controls.push_back(sample.log_control);
    }
    if (open.size() == checks_.size() && !times.empty())
      overall_.push_back({with_bundle, mean(times), mean(controls)});
  }

  Sample time_check(Session& session, const Check& check, bool with_bundle) {
    std::vector<double> times;
    std::vector<double> controls;
    for (const Bytes bytes : check.sizes) {
      const auto answers =
          session.ask(measure_request(check.operation, check.ranks, check.ranks_per_node, bytes,
                                      {untouched_variant}, options_.plan.pace, true));
      if (!with_bundle && answers.at(0).at("right") != "1")
        throw RunError("{} gives wrong results even without the bundle", check.operation);
      if (auto fault = with_bundle ? proof_.fault_in(check, bytes, answers.at(0)) : "";
          !fault.empty())
        verdict_.faults.push_back(fault);
      times.push_back(std::log(median(times_in(answers.at(0)))));
      controls.push_back(std::log(median(times_in(answers.at(1)))));
    }
    return {with_bundle, mean(times), mean(controls)};
  }

  const Site& site_;
  const Manifest& manifest_;
  const VerifyOptions& options_;
  RuleProof proof_;
  std::vector<Check> checks_;
  std::vector<std::vector<Sample>> samples_;
  std::vector<Sample> overall_;
  Verdict verdict_;
  double launch_seconds_ = 0;
};

// Withdrawing a change costs far less than a false alarm, so with `cautious` a likely loss is
// enough. False when there was nothing to withdraw.
bool withdraw_losses(const Verdict& verdict, bool cautious, Tuning& tuning) {
  bool blamed_widely = false;
  bool any = false;
  for (const auto& [check, comparison, significant_loss] : verdict.results) {
    // One cause can show in many untuned calls, and the next round tells whether it was the only
    // one.
    const bool likely_loss = cautious && check.changed &&
                             comparison.speedup() < tolerated_speedup && comparison.high() < 1;
    any = any || significant_loss || likely_loss;
    if (!(significant_loss || likely_loss) ||
        (!check.decision && std::exchange(blamed_widely, true)))
      continue;
    const std::string withdrawn = withdraw(tuning, check);
    tuning.notes.push_back(
        fmt::format("verification found a loss ({}: {:.2f}x), so {} went back to the default",
                    check.subject, comparison.speedup(), withdrawn));
    log_warning(tuning.notes.back());
  }
  return any;
}

}  // namespace

Verdict verify_bundle(const Site& site, const Manifest& manifest, const VerifyOptions& options) {
  return Verification(site, manifest, options).run();
}

std::optional<Verdict> keep_if_as_good(const Site& site, const Tuning& earlier, Manifest& manifest,
                                       const VerifyOptions& options) {
  Tuning kept = manifest.tuning;
  if (earlier.layout != kept.layout ||
      earlier.rules.assume_commutative != kept.rules.assume_commutative)
    return std::nullopt;
  kept.thresholds = earlier.thresholds;
  kept.collectives = earlier.collectives;
  kept.replaces_hcoll = earlier.replaces_hcoll;
  try {
    const TrialBundle old_bundle(kept, manifest.home);
    const TrialBundle new_bundle(manifest.tuning, manifest.home);
    const Verdict against_default = verify_bundle(site, old_bundle.manifest, options);
    if (!against_default.passes()) return std::nullopt;
    VerifyOptions duel = options;
    duel.rival = &new_bundle.manifest;
    const Verdict against_new = verify_bundle(site, old_bundle.manifest, duel);
    if (!against_new.passes() || (against_new.overall && against_new.overall->high() < 1))
      return std::nullopt;
    kept.verified = against_default.figures();
    kept.notes = {"the earlier settings verified as well as freshly tuned ones, and were kept"};
    manifest.tuning = kept;
    return against_default;
  } catch (const OutOfTime&) {
    return std::nullopt;
  }
}

Verdict verify_and_withdraw(const Site& site, Manifest& manifest, const VerifyOptions& options) {
  Tuning& tuning = manifest.tuning;
  std::string obstacle = "losses kept appearing in verification";
  try {
    for (int round = 0; round < most_rounds && changes_anything(tuning); ++round) {
      Verdict verdict = verify_bundle(site, TrialBundle(tuning, manifest.home).manifest, options);
      if (withdraw_losses(verdict, round + 1 < most_rounds, tuning)) continue;
      tuning.verified = verdict.figures();
      return verdict;
    }
  } catch (const OutOfTime&) {
    obstacle = "the budget left no time for verification";
  }
  if (changes_anything(tuning)) {
    withdraw_everything(tuning);
    tuning.notes.push_back(obstacle + ", so every change went back to the default");
    log_warning(tuning.notes.back());
  }
  return {};
}

}  // namespace hatmpi
