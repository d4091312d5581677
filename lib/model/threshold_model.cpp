#include "model/threshold_model.hpp"

#include <cmath>

#include "machine/site_defaults.hpp"
#include "model/experience.hpp"
#include "model/physics.hpp"
#include "numerics/statistics.hpp"
#include "openmpi/releases.hpp"
#include "policy/policy.hpp"
#include "settings/ucx_defaults.hpp"

namespace hatmpi {
namespace {

// As a logarithm. One odd machine must not decide for all that have its link rate.
constexpr double widest_inferred_ratio = 0.25;

bool may_use(const Machine& machine, const std::string& transport) {
  if (!machine.stack.transports.empty() && !contains(machine.stack.transports, transport))
    return false;
  const std::string list = machine.stack.ucx_tls.value_or("all");
  const Strings names = split(list, "^,");
  const bool named = contains(names, transport) || contains(names, "sm") ||
                     contains(names, "shm") || (contains(names, "mm") && transport != "cma");
  return list == "all" || named != list.starts_with('^');
}

double plain_time_us(const Machine& machine, Path path, Bytes bytes) {
  const Physics physics = physics_of(machine, Costs::first);
  return Transfers(physics, {2, path == Path::inter ? 2 : 1})
      .step(static_cast<double>(bytes), 1, 1);
}

std::vector<std::pair<const char*, double>> named_protocol_features(const Machine& machine,
                                                                    Path path, Send send,
                                                                    Bytes bytes) {
  const auto log_of = [](const auto& value) {
    return value ? std::log2(static_cast<double>(*value)) : NAN;
  };
  const bool inter = path == Path::inter;
  const auto engine = ucx_engine_of(machine);
  const auto ucx = ucx_of(machine);
  const auto flag = [](bool value) { return value ? 1.0 : 0.0; };
  const double log_bytes = std::log2(static_cast<double>(bytes + 1));
  return {
      {"between_nodes", flag(inter)},
      {"blocking", flag(send == Send::blocking)},
      {"windowed", flag(send == Send::windowed)},
      {"log_bytes", log_bytes},
      {"protocols_v2", engine ? flag(*engine == "v2") : NAN},
      {"ucx_version", ucx ? static_cast<double>(ucx->major * 100 + ucx->minor) : NAN},
      {"log_rate_gbps", inter ? log_of(machine.fabric.rate_gbps) : NAN},
      {"log_mtu", inter ? log_of(machine.fabric.mtu) : NAN},
      {"log_wire_time", inter ? log_bytes - log_of(machine.fabric.rate_gbps) : NAN},
      {"cma", inter ? NAN : flag(may_use(machine, "cma"))},
      {"posix", inter ? NAN : flag(may_use(machine, "posix"))},
      {"knem",
       inter ? NAN : flag(may_use(machine, "knem") && contains(machine.stack.transports, "knem"))},
      {"xpmem",
       inter ? NAN
             : flag(may_use(machine, "xpmem") && contains(machine.stack.transports, "xpmem"))},
      {"log_clock_mhz", log_of(machine.cpu.clock_mhz)},
      {"log_l3_per_core", log_of(machine.cpu.l3_bytes) - log_of(machine.cpu.cores)}};
}

std::vector<float> protocol_features(const Machine& machine, Path path, Send send, Bytes bytes) {
  std::vector<float> row;
  for (const auto& [name, value] : named_protocol_features(machine, path, send, bytes))
    row.push_back(static_cast<float>(value));
  return row;
}

struct TrainingSet {
  FeatureTable features{threshold_features()};
  std::vector<double> targets;

  void add(const std::vector<float>& row, double target) {
    features.add_row(row);
    targets.push_back(target);
  }

  void fit(std::vector<Booster>& boosters, const TreeSettings& settings) {
    const auto explained = predict_sum(boosters, features);
    for (size_t i = 0; i < targets.size(); ++i) targets[i] -= explained[i];
    boosters.push_back(
        Booster::train(features, targets, std::vector<double>(targets.size(), 1), settings));
  }
};

// The default threshold is learnt relative to this.
double usual_threshold(Send send) {
  return send == Send::blocking ? ucx_default_blocking_threshold : 8 * KiB;
}

std::optional<ThresholdModel::Safest> safest_among(const std::vector<const Dataset*>& datasets) {
  std::map<Bytes, std::vector<double>> gains_at;
  for (const auto* dataset : datasets) {
    for (const auto& [key, curve] : protocol_curves(dataset->protocols)) {
      if (curve.origin != Origin::inferred) return std::nullopt;
      for (const auto& [bytes, times] : curve.sizes) {
        if (policy::least_inferred_threshold <= bytes && bytes < ucx_default_blocking_threshold)
          gains_at[bytes].push_back(std::log(times.eager_us / times.rendezvous_us));
      }
    }
  }
  std::optional<ThresholdModel::Safest> safest;
  std::vector<double> gains;
  // A lower value changes more sizes, so it is as safe only while these lose no more.
  double least = 0;
  for (auto size = gains_at.rbegin(); size != gains_at.rend(); ++size) {
    const double worst = std::min(*std::min_element(size->second.begin(), size->second.end()), 0.0);
    if (safest && worst < least) break;
    if (!safest) least = worst;
    append(gains, size->second);
    safest = {size->first, round_to_digits(std::exp(mean(gains)), 3)};
  }
  return safest;
}

}  // namespace

Strings threshold_features() {
  Strings names;
  for (const auto& [name, value] : named_protocol_features({}, {}, {}, 0)) names.emplace_back(name);
  return names;
}

ProtocolCurves ThresholdModel::predict(const Machine& machine,
                                       const std::vector<Path>& wanted) const {
  ProtocolCurves predicted;
  const std::vector<Bytes> sizes = protocol_sizes();
  for (const Path path : wanted) {
    for (const Send send : all_sends) {
      if (!curves.contains({path, send})) continue;
      FeatureTable features{threshold_features()};
      for (const Bytes size : sizes) features.add_row(protocol_features(machine, path, send, size));
      const auto eager_times = predict_sum(eager, features);
      const auto ratios = predict_sum(ratio, features);
      ProtocolCurve& curve = predicted[{path, send}];
      for (size_t i = 0; i < sizes.size(); ++i) {
        const double eager_us = plain_time_us(machine, path, sizes[i]) * std::exp(eager_times[i]);
        curve.sizes[sizes[i]] = {eager_us, eager_us * std::exp(ratios[i]),
                                 policy::predicted_protocol_error};
      }
      FeatureTable sizeless{threshold_features()};
      sizeless.add_row(protocol_features(machine, path, send, 0));
      curve.default_threshold =
          send == Send::blocking
              ? default_blocking_threshold(machine)
              : std::llround(usual_threshold(send) *
                             std::exp(predict_sum(default_threshold, sizeless)[0]));
    }
  }
  return predicted;
}

bool ThresholdModel::has_seen(Path path) const {
  return std::any_of(curves.begin(), curves.end(),
                     [&](const auto& key) { return key.first == path; });
}

bool ThresholdModel::knows_engine_of(const Machine& machine) const {
  const auto engine = ucx_engine_of(machine);
  return engines.empty() || !engine || contains(engines, *engine);
}

bool ThresholdModel::knows_nodes_of(const Machine& machine) const {
  return find_node_type(node_types, machine) != node_types.end();
}

ThresholdModel train_threshold_model(const ThresholdModel& start,
                                     const std::vector<const Dataset*>& datasets, int seed) {
  ThresholdModel model = start;
  TrainingSet eager;
  TrainingSet ratio;
  TrainingSet defaults;
  for (const auto* dataset : datasets) {
    const Machine& machine = dataset->machine;
    for (const auto& [key, curve] : protocol_curves(dataset->protocols)) {
      const auto [path, send] = key;
      model.curves.insert(key);
      model.node_types.insert(node_type_of(machine));
      if (const auto engine = ucx_engine_of(machine); engine && !contains(model.engines, *engine))
        model.engines.push_back(*engine);
      defaults.add(
          protocol_features(machine, path, send, 0),
          std::log(static_cast<double>(curve.default_threshold + 1) / usual_threshold(send)));
      for (const auto& [bytes, times] : curve.sizes) {
        const auto row = protocol_features(machine, path, send, bytes);
        eager.add(row, std::log(times.eager_us / plain_time_us(machine, path, bytes)));
        const double log_ratio = std::log(times.rendezvous_us / times.eager_us);
        ratio.add(row, curve.origin == Origin::inferred
                           ? std::clamp(log_ratio, -widest_inferred_ratio, widest_inferred_ratio)
                           : log_ratio);
      }
    }
  }
  if (eager.targets.empty()) return start;
  // What was shown for the earlier trees does not hold for their sum with these.
  model.carries_over = false;
  model.safest = start.empty() ? safest_among(datasets) : std::nullopt;
  eager.fit(model.eager,
            {.trees = 30, .depth = 4, .learning_rate = 0.3, .min_leaf_weight = 2, .seed = seed});
  ratio.fit(model.ratio,
            {.trees = 80, .depth = 5, .learning_rate = 0.12, .min_leaf_weight = 2, .seed = seed});
  defaults.fit(model.default_threshold, {.trees = 40,
                                         .depth = 4,
                                         .learning_rate = 0.3,
                                         .min_leaf_weight = 0.5,
                                         .l2 = 0.1,
                                         .seed = seed});
  return model;
}

}  // namespace hatmpi
