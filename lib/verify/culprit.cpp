#include "verify/culprit.hpp"

#include <deque>

#include "policy/judge.hpp"
#include "support/progress.hpp"
#include "verify/bundle_arms.hpp"
#include "verify/trial_bundle.hpp"

namespace hatmpi {
namespace {

// The suspects first. A collective's rules go together, because each group costs a launch per
// round.
std::vector<std::vector<Change>> groups_to_try(const Tuning& tuning,
                                               const std::vector<Change>& suspects) {
  std::vector<std::vector<Change>> groups;
  for (const auto& change : changes_in(tuning)) {
    const bool joins = !groups.empty() && groups.back()[0].is_rule() &&
                       groups.back()[0].collective == change.collective;
    (joins ? groups.back() : groups.emplace_back()).push_back(change);
  }
  std::stable_partition(groups.begin(), groups.end(),
                        [&](const auto& group) { return contains(suspects, group[0]); });
  return groups;
}

Tuning without(Tuning tuning, const std::vector<Change>& group) {
  for (const auto& change : group) withdraw(tuning, change, Reason::not_verified);
  return tuning;
}

struct Variant {
  Variant(const Site& site, const Manifest& whole, const VerifyOptions& options,
          std::vector<Change> group, size_t number)
      : left_out(std::move(group)),
        bundle(without(whole.tuning, left_out), whole.home, fmt::format("variant-{}", number)),
        launches(site, bundle.manifest, options) {}

  std::vector<Change> left_out;
  TrialBundle bundle;
  Launches launches;
  std::vector<Sample> samples;
};

std::optional<Comparison> compare_arms(std::vector<Sample> baseline,
                                       const std::vector<Sample>& other) {
  if (baseline.size() < 2 || other.size() < 2) return std::nullopt;
  for (auto& sample : baseline) sample.with_bundle = false;
  for (const auto& sample : other) baseline.push_back({true, sample.log_time, sample.log_control});
  return Comparison(baseline);
}

class SymptomUnderVariants : public Workload {
 public:
  SymptomUnderVariants(const Site& site, const Manifest& manifest, const VerifyOptions& options,
                       const Symptom& symptom)
      : symptom_(symptom), pairs_(options.pairs) {
    variants_.emplace_back(site, manifest, options, std::vector<Change>{}, 0);
    for (const auto& group : groups_to_try(manifest.tuning, symptom.suspects))
      variants_.emplace_back(site, manifest, options, group, variants_.size());
  }

  std::vector<Arm> open_arms(int round) override {
    if (round == pairs_ << looks_ && (++looks_ == policy::most_looks_for_a_culprit || is_settled()))
      return {};
    std::vector<Arm> arms{variants_[0].launches.arm(false)};
    for (size_t i = 0; i < variants_.size(); ++i) {
      if (is_default(variants_[i])) continue;
      arms.push_back(variants_[i].launches.arm(true));
      arms.back().label = std::to_string(i);
    }
    return arms;
  }

  void run(const Arm& arm) override {
    Variant& variant = variants_.at(arm.is_baseline ? 0 : std::stoul(arm.label));
    Sample sample = symptom_.time(variant.bundle.manifest, variant.launches, !arm.is_baseline);
    if (!variants_[0].launches.has_control()) sample.log_control = 0;
    (arm.is_baseline ? by_default_ : variant.samples).push_back(sample);
  }

  void give_up(const Arm& arm, const JobFailure& failure) override {
    variants_[0].launches.give_up(!arm.is_baseline, failure);
  }

  Inquiry inquiry() const {
    const auto with_all = compare_arms(by_default_, variants_[0].samples);
    if (!with_all) throw OutOfTime();
    Inquiry found{*with_all, judge(*with_all, policy::single_check).seems_slow};
    // Leaving one change out can take others with it, so the variant that keeps most has priority.
    std::pair<size_t, double> best{};
    for (const auto& variant : variants_) {
      const auto cure =
          compare_arms(variants_[0].samples, is_default(variant) ? by_default_ : variant.samples);
      if (!cure || !judge(*cure, policy::raced_setting).gains) continue;
      const std::pair merit{
          changes_in(variant.bundle.manifest.tuning).size() + variant.left_out.size(),
          cure->speedup()};
      if (merit > best) std::tie(best, found.culprit) = std::tie(merit, variant.left_out);
    }
    return found;
  }

 private:
  static bool is_default(const Variant& variant) {
    return !variant.bundle.manifest.tuning.changes_anything();
  }

  bool is_settled() const {
    const Inquiry found = inquiry();
    return found.recurs
               ? !found.culprit.empty()
               : found.with_all.low(policy::ruling_out_error_chance) > policy::tolerated_speedup;
  }

  const Symptom& symptom_;
  int pairs_;
  int looks_ = 0;
  // The first is the whole bundle.
  std::deque<Variant> variants_;
  std::vector<Sample> by_default_;
};

}  // namespace

Symptom symptom_of(const Tuning& tuning, const Check& guard) {
  std::vector<Change> suspects = changes_in(tuning);
  std::erase_if(suspects, [&](const Change& change) {
    return !contains(change.reaches, collective_in(guard.operation));
  });
  return {guard.operation, suspects.empty() ? changes_in(tuning) : suspects,
          [guard](const Manifest&, Launches& launches, bool with_bundle) {
            return launches.time_in_fresh_job({guard}, with_bundle).at(0);
          }};
}

Symptom symptom_of(const Tuning& tuning, const std::string& name, const StoredTrace& replay,
                   ProgramRunner& runner, const Machine& machine) {
  return {"the replay of " + name, changes_in(tuning),
          [&runner, ranks = replay.layout.ranks(), without = arm_without(tuning, machine)](
              const Manifest& bundle, Launches&, bool with_bundle) {
            return Sample{
                with_bundle,
                std::log(runner.cost_under(with_bundle ? arm_with(bundle, ranks) : without))};
          }};
}

Inquiry find_culprit(const Site& site, const Manifest& manifest, const VerifyOptions& options,
                     const Symptom& symptom) {
  log_step(
      fmt::format("{} got slower; trying the bundle without each change in turn", symptom.name));
  SymptomUnderVariants workload(site, manifest, options, symptom);
  run_experiment(workload, site);
  return workload.inquiry();
}

}  // namespace hatmpi
