#include "verify/launches.hpp"

#include <cmath>

#include "measure/live.hpp"
#include "numerics/statistics.hpp"
#include "verify/bundle_arms.hpp"

namespace hatmpi {
namespace {

bool changes_empty_messages(const Manifest* manifest) {
  if (manifest == nullptr) return false;
  const LaunchSettings& settings = manifest->tuning.settings();
  return std::any_of(settings.begin(), settings.end(), [](const LaunchSetting& setting) {
    return replaces_transport(setting.stage);
  });
}

}  // namespace

Launches::Launches(const Site& site, const Manifest& manifest, const VerifyOptions& options)
    : ComparedJobs(site, options.layout,
                   options.rival != nullptr ? arm_with(*options.rival, options.layout.ranks())
                                            : arm_without(manifest.tuning, site.machine),
                   arm_with(manifest, options.layout.ranks())),
      manifest_(manifest),
      options_(options),
      proof_(manifest.tuning) {}

void Launches::examine(Session& job) {
  if (settings_proved_) return;
  // Ranks that read different rules would hang or corrupt what follows.
  if (Strings faults = settings_faults(job, manifest_); !faults.empty())
    throw BundleFault(std::move(faults));
  if (options_.allow_tcp_fallback)
    fallback_ = tcp_fallback(job, site().machine);
  else
    require_fabric_in_use(job, site().machine);
  settings_proved_ = true;
}

void Launches::give_up(bool with_bundle, const JobFailure& failure) const {
  if (with_bundle) throw BundleFault({fmt::format("under the bundle, {}", failure.what())});
  ComparedJobs::give_up(false, failure);
}

bool Launches::has_control() const {
  return !changes_empty_messages(&manifest_) && !changes_empty_messages(options_.rival);
}

void Launches::prove_rule(const Check& check, Bytes bytes, const Answer& answer) {
  const Text fault = proof_.fault_in(check, bytes, answer);
  if (!fault) return;
  const bool shows_nothing = answer.at("ran").empty() && answer.at("agreed") == "1";
  untraced_ = untraced_ || (shows_nothing && !can_trace(session(true)));
  if (!untraced_ || !shows_nothing) throw BundleFault({*fault});
}

Sample Launches::time(const Check& check, bool with_bundle) {
  std::vector<double> times;
  std::vector<double> controls;
  for (const Bytes bytes : check.sizes) {
    const auto answers = session(with_bundle)
                             .ask(measure_request((check.is_wide ? "wide_" : "") + check.operation,
                                                  check.ranks, check.ranks_per_node, bytes,
                                                  {untouched_variant}, options_.plan.pace, true));
    if (answers.at(0).at("right") != "1")
      throw JobFailure(place_of(check, bytes) + " gave a wrong result", false);
    if (with_bundle) prove_rule(check, bytes, answers.at(0));
    const double time_us = median(times_in(answers.at(0)));
    latest_call_seconds_ = time_us * 1e-6;
    times.push_back(std::log(time_us));
    controls.push_back(std::log(median(times_in(answers.at(1)))));
  }
  return {with_bundle, mean(times), has_control() ? mean(controls) : 0};
}

std::vector<Sample> Launches::time_in_fresh_job(const std::vector<Check>& checks,
                                                bool with_bundle) {
  end();
  std::vector<Sample> samples;
  for (const auto& check : checks) samples.push_back(time(check, with_bundle));
  end();
  return samples;
}

}  // namespace hatmpi
