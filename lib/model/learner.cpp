#include "model/learner.hpp"

#include <Eigen/Cholesky>
#include <cmath>

#include "openmpi/algorithm_cost.hpp"

namespace hatmpi {
namespace {

// Sixteen constants need no more cells than this.
constexpr size_t cells_for_constants = 2000;
constexpr int fitting_rounds = 6;
// Times themselves matter only for estimating what a measurement will cost.
constexpr double absolute_weight = 0.05;

struct FitCell {
  const Example* example;
  // Measured log times less what the earlier trees explain.
  std::vector<double> targets;
  double scale = 1;
};

// Keeps every cell of small groups, whose cells weigh most, and thins out the rest.
std::vector<FitCell> thin_out(const std::vector<FitCell>& cells) {
  const auto weight_of = [](const FitCell& cell) {
    return *std::max_element(cell.example->weights.begin(), cell.example->weights.end());
  };
  double total = 0;
  for (const auto& cell : cells) total += weight_of(cell);
  const double stride = total / cells_for_constants;
  std::vector<FitCell> kept;
  double pending = 0;
  for (const auto& cell : cells) {
    pending += weight_of(cell);
    if (pending < stride) continue;
    kept.push_back({cell.example, cell.targets, pending / weight_of(cell) / total});
    pending = 0;
  }
  return kept;
}

// Per cell, the centred residual of each choice and then their common part.
Eigen::VectorXd residuals_for(const std::vector<FitCell>& cells, const LogFactors& factors) {
  std::vector<double> all;
  std::map<const Machine*, Physics> physics;
  for (const auto& [example, targets, scale] : cells) {
    if (!physics.contains(example->machine))
      physics[example->machine] = physics_of(*example->machine, factors);
    std::vector<double> residuals =
        physical_log_times(physics.at(example->machine), {&example->query, 1});
    for (size_t i = 0; i < residuals.size(); ++i) residuals[i] = targets[i] - residuals[i];
    const double common = centre(residuals, example->weights);
    append(all, residuals);
    all.push_back(common);
  }
  return Eigen::Map<Eigen::VectorXd>(all.data(), std::ssize(all));
}

// Gauss-Newton with Huber weights, pulled towards the prior.
LogFactors fit_constants(const std::vector<FitCell>& cells, const LogFactors& prior) {
  constexpr double pull = 0.002;
  constexpr double outlier = 0.15;
  constexpr double nudge = 0.02;
  std::vector<double> weights;
  for (const auto& cell : cells) {
    for (const double weight : cell.example->weights) weights.push_back(weight * cell.scale);
    weights.push_back(
        absolute_weight * cell.scale *
        *std::max_element(cell.example->weights.begin(), cell.example->weights.end()));
  }
  LogFactors factors = prior;
  const auto count = std::ssize(factors);
  for (int round = 0; round < fitting_rounds; ++round) {
    const Eigen::VectorXd residuals = residuals_for(cells, factors);
    Eigen::MatrixXd slopes(residuals.size(), count);
    for (int i = 0; i < count; ++i) {
      LogFactors nudged = factors;
      nudged[i] += nudge;
      slopes.col(i) = (residuals - residuals_for(cells, nudged)) / nudge;
    }
    Eigen::MatrixXd normal = Eigen::MatrixXd::Identity(count, count) * pull;
    Eigen::VectorXd gradient(count);
    for (int i = 0; i < count; ++i) gradient[i] = pull * (prior[i] - factors[i]);
    for (Eigen::Index row = 0; row < residuals.size(); ++row) {
      const double weight = weights[row] * outlier / std::max(std::abs(residuals[row]), outlier);
      for (int i = 0; i < count; ++i) {
        gradient[i] += weight * slopes(row, i) * residuals[row];
        for (int j = 0; j <= i; ++j) normal(i, j) += weight * slopes(row, i) * slopes(row, j);
      }
    }
    const Eigen::VectorXd change = normal.llt().solve(gradient);
    for (int i = 0; i < count; ++i) factors[i] += std::clamp(change[i], -0.7, 0.7);
  }
  // Rounded as model.yaml stores them.
  for (double& factor : factors) factor = std::round(factor * 1e4) / 1e4;
  return factors;
}

}  // namespace

std::vector<double> physical_log_times(const Physics& physics, std::span<const Query> queries) {
  std::vector<double> times;
  for (const auto& query : queries) {
    const RoundCosts rounds(physics, query.cell.shape);
    for (const auto& choice : query.choices)
      times.push_back(std::log(cost_us(rounds, query.cell.collective, choice, query.cell.bytes)));
  }
  return times;
}

Learner fit_learner(const Learner& start, const std::vector<const Example*>& examples, int seed) {
  FeatureTable features{collective_features()};
  for (const auto* example : examples)
    add_features(physics_of(*example->machine), example->query, features);
  const std::vector<double> explained = predict_sum(start.trees, features);
  std::vector<FitCell> cells;
  size_t row = 0;
  for (const auto* example : examples) {
    cells.push_back({example, example->log_times});
    for (double& target : cells.back().targets) target -= explained[row++];
  }
  Learner learner{fit_constants(thin_out(cells), start.factors), start.trees};

  const Eigen::VectorXd residuals = residuals_for(cells, learner.factors);
  std::vector<double> targets;
  std::vector<double> weights;
  Eigen::Index next = 0;
  for (const auto* example : examples) {
    for (size_t i = 0; i < example->weights.size(); ++i)
      targets.push_back(std::clamp(residuals[next++], -1.0, 1.0));
    ++next;
    append(weights, example->weights);
  }
  // Leaves and their shrinkage scale with the data, so that more rows of the same change nothing.
  const auto rows = static_cast<double>(targets.size());
  learner.trees.push_back(Booster::train(features, targets, weights,
                                         {.trees = 80,
                                          .depth = 4,
                                          .learning_rate = 0.15,
                                          .min_leaf_weight = rows * 5e-4,
                                          .l2 = rows * 2e-3,
                                          .seed = seed}));
  return learner;
}

}  // namespace hatmpi
