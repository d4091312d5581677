#include "verify/launches.hpp"

#include <cmath>

#include "bundle/bundle.hpp"
#include "measure/live.hpp"
#include "numerics/statistics.hpp"
#include "policy/policy.hpp"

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

Launches::Launches(Site site, const Manifest& manifest, const VerifyOptions& options)
    : site_(std::move(site)), manifest_(manifest), options_(options), proof_(manifest.tuning) {}

void Launches::start(bool with_bundle) {
  const Manifest* loaded = with_bundle ? &manifest_ : options_.rival;
  const double start = site_.now();
  session_ = site_.launch(
      site_.job(options_.layout.nodes, options_.layout.densest()),
      loaded != nullptr ? Environment{} : without_installed_bundle(site_.machine),
      loaded != nullptr ? loading_of(*loaded, options_.layout.ranks()) : BundleLoading{});
  start_seconds_ = site_.now() - start;
  with_bundle_ = with_bundle;
  if (!with_bundle || settings_proved_) return;
  // Ranks that read different rules would hang or corrupt what follows.
  if (Strings faults = settings_faults(*session_, manifest_); !faults.empty())
    throw BundleFault(std::move(faults));
  if (options_.allow_tcp_fallback)
    fallback_ = tcp_fallback(*session_, site_.machine);
  else
    require_fabric_in_use(*session_, site_.machine);
  settings_proved_ = true;
}

void Launches::with_retries(bool with_bundle, const std::function<void()>& action) {
  for (int attempt = 1;; ++attempt) {
    try {
      return action();
    } catch (const JobFailure& failure) {
      end();
      if (attempt < policy::launch_attempts) continue;
      if (!with_bundle) throw RunError("without the bundle, {}", failure.what());
      throw BundleFault({fmt::format("under the bundle, {}", failure.what())});
    }
  }
}

Session& Launches::session(bool with_bundle) {
  if (with_bundle_ != with_bundle) end();
  if (!session_) with_retries(with_bundle, [&] { start(with_bundle); });
  return *session_;
}

void Launches::prove_rule(const Check& check, Bytes bytes, const Answer& answer) {
  const Text fault = proof_.fault_in(check, bytes, answer);
  if (!fault) return;
  const bool shows_nothing = answer.at("ran").empty() && answer.at("agreed") == "1";
  untraced_ = untraced_ || (shows_nothing && !can_trace(*session_));
  if (!untraced_ || !shows_nothing) throw BundleFault({*fault});
}

Sample Launches::time(const Check& check, bool with_bundle) {
  std::vector<double> times;
  std::vector<double> controls;
  for (const Bytes bytes : check.sizes) {
    const auto answers =
        session(with_bundle)
            .ask(measure_request(check.operation, check.ranks, check.ranks_per_node, bytes,
                                 {untouched_variant}, options_.plan.pace, true));
    if (answers.at(0).at("right") != "1")
      throw JobFailure(place_of(check, bytes) + " gave a wrong result", false);
    if (with_bundle) prove_rule(check, bytes, answers.at(0));
    const double time_us = median(times_in(answers.at(0)));
    latest_call_seconds_ = time_us * 1e-6;
    times.push_back(std::log(time_us));
    controls.push_back(std::log(median(times_in(answers.at(1)))));
  }
  const bool has_control =
      !changes_empty_messages(&manifest_) && !changes_empty_messages(options_.rival);
  return {with_bundle, mean(times), has_control ? mean(controls) : 0};
}

}  // namespace hatmpi
