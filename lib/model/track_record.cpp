#include "model/track_record.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "policy/policy.hpp"

namespace hatmpi {
namespace {

void add_to_mean(TriedPrediction& mean, const TriedPrediction& one) {
  ++mean.weight;
  mean.predicted += (one.predicted - mean.predicted) / mean.weight;
  mean.realised += (one.realised - mean.realised) / mean.weight;
}

}  // namespace

double Agreement::Slope::value() const {
  constexpr double prior = policy::weight_of_the_models_word;
  return std::clamp((product + prior) / (weight + prior), 0.0, 1.0);
}

void Agreement::add(const std::vector<TriedPrediction>& of_one_algorithm) {
  // How slow a hopeless algorithm is says nothing of the close calls.
  const auto bounded = [](double gain) {
    return std::clamp(gain, -policy::widest_close_call, policy::widest_close_call);
  };
  // The model's errors for one algorithm are much alike, so many cells say less than their number.
  const double weight = 1 / std::sqrt(static_cast<double>(of_one_algorithm.size()));
  for (const TriedPrediction& cell : of_one_algorithm) {
    Slope& slope = cell.predicted > 0 ? gains_ : losses_;
    slope.weight += weight * bounded(cell.predicted) * bounded(cell.predicted);
    slope.product += weight * bounded(cell.predicted) * bounded(cell.realised);
  }
}

double Agreement::share() const { return std::min(gains_.value(), losses_.value()); }

bool Agreement::refutes() const { return share() < policy::least_agreement; }

double Agreement::scaled(double predicted) const {
  return predicted * (predicted > 0 ? share() : losses_.value());
}

bool Foresight::has_held() const {
  return claims && claims->low > 0 && claims->share >= policy::share_to_earn_trust;
}

bool Foresight::has_failed() const { return claims && claims->share < policy::least_agreement; }

bool Foresight::is_near(const Shape& shape) const {
  return shape.nodes <= job.nodes * policy::extrapolation_factor;
}

bool Foresight::speaks_for(const Cell& cell) const { return job.fits(cell.shape.ranks_per_node()); }

std::optional<Claims> claims_from_series(
    const std::map<Choice, std::vector<TriedPrediction>>& by_choice) {
  std::vector<TriedPrediction> rules;
  std::vector<TriedPrediction> single_sizes;
  for (const auto& entry : by_choice) {
    double side_before = 0;
    for (const TriedPrediction& size : entry.second) {
      const double gap = std::abs(size.predicted);
      const bool is_close_call =
          policy::least_agreed_gain <= gap && gap <= policy::widest_close_call;
      const double side = is_close_call ? std::copysign(1.0, size.predicted) : 0;
      if (std::exchange(side_before, side) != side && is_close_call) rules.push_back({.weight = 0});
      if (!is_close_call) continue;
      single_sizes.push_back({gap, side * size.realised});
      add_to_mean(rules.back(), single_sizes.back());
    }
  }
  if (rules.empty()) return std::nullopt;
  TriedPrediction all{.weight = 0};
  for (const auto& size : single_sizes) add_to_mean(all, size);
  // Single sizes scatter more than rules, so they err on the safe side.
  return claims_from(rules.size() >= policy::least_tried_predictions ? rules : single_sizes,
                     std::clamp(all.realised / all.predicted, 0.0, 1.0));
}

}  // namespace hatmpi
