#include "model/gaussian_process.hpp"

#include <Eigen/Cholesky>
#include <cmath>

#include "support/error.hpp"

namespace hatmpi {
namespace {

// Octaves over which an error fades to a third.
constexpr double size_reach = 4;
constexpr double rank_reach = 5;
// Standard deviations of log time: of a whole cell, of an algorithm within its family, of a segment
// size or request limit, and of any single timing.
constexpr double cell_doubt = 0.5;
constexpr double sibling_doubt = 0.05;
constexpr double parameter_doubt = 0.15;
constexpr double least_noise = 0.025;

// Algorithms of one family share most of their behaviour.
int family_of(Collective collective, const Choice& choice) {
  if (choice.component != Component::tuned) return -static_cast<int>(choice.component);
  const Algorithm* algorithm = find_algorithm(collective, choice.algorithm);
  return algorithm != nullptr ? algorithm->variant_of.value_or(algorithm->id) : choice.algorithm;
}

// A point in a Euclidean space. A kernel exp(-distance) is positive definite for that distance, and
// not for a mix of it with a sum of differences.
struct Place {
  explicit Place(const PriorPoint& from)
      : point(from), family(family_of(from.cell.collective, from.runs)) {
    const Shape& shape = from.cell.shape;
    position << std::log2(static_cast<double>(from.cell.bytes + 1)) / size_reach,
        std::log2(shape.ranks) / rank_reach, 0.5 * std::log2(shape.ranks_per_node()) / rank_reach,
        shape.nodes > 1 ? 0.6 : 0, is_power_of_two(shape.ranks) ? 0.3 : 0;
  }

  const PriorPoint& point;
  int family;
  Eigen::Matrix<double, 5, 1> position;
};

double covariance_of(const Place& a, const Place& b) {
  const double nearness = std::exp(-(a.position - b.position).norm());
  // The whole machine is faster or slower, and so is everything in a cell.
  double covariance = 0.5 + cell_doubt * cell_doubt * nearness;
  if (a.family == b.family) covariance += a.point.doubt * b.point.doubt * nearness;
  if (a.point.runs == b.point.runs) {
    const double own = a.point.runs.has_parameters() ? parameter_doubt : sibling_doubt;
    covariance += own * own * nearness;
  }
  return covariance;
}

double shared_noise_of(const Observation& a, const Observation& b) {
  const bool one_series = a.point.cell.shape == b.point.cell.shape && a.timed == b.timed;
  return one_series ? a.shared_error * b.shared_error : 0;
}

double spread_in(const std::vector<double>& covariance, size_t count, size_t a, size_t b) {
  return std::sqrt(std::max(
      covariance[a * count + a] + covariance[b * count + b] - 2 * covariance[a * count + b], 0.0));
}

}  // namespace

double Belief::spread(size_t a, size_t b) const {
  return spread_in(covariance, means.size(), a, b);
}
double Belief::prior_spread(size_t a, size_t b) const {
  return spread_in(prior_covariance, means.size(), a, b);
}

std::vector<Belief> update_beliefs(const std::vector<Observation>& observations,
                                   const std::vector<std::vector<PriorPoint>>& cells) {
  const auto count = std::ssize(observations);
  std::vector<Place> seen;
  for (const auto& observation : observations) seen.emplace_back(observation.point);
  std::vector<Place> wanted;
  for (const auto& cell : cells) {
    for (const auto& point : cell) wanted.emplace_back(point);
  }
  Eigen::MatrixXd gram(count, count);
  // The last column holds the residuals, so that one solve serves both.
  Eigen::MatrixXd cross(count, std::ssize(wanted) + 1);
  for (Eigen::Index i = 0; i < count; ++i) {
    for (Eigen::Index j = 0; j <= i; ++j)
      gram(i, j) =
          covariance_of(seen[i], seen[j]) + shared_noise_of(observations[i], observations[j]);
    gram(i, i) += std::pow(least_noise, 2) + std::pow(observations[i].error, 2);
    for (Eigen::Index j = 0; j < std::ssize(wanted); ++j)
      cross(i, j) = covariance_of(seen[i], wanted[j]);
    cross(i, cross.cols() - 1) = observations[i].log_time - observations[i].point.log_time;
  }
  if (count > 0) {
    const Eigen::LLT<Eigen::MatrixXd> factors(gram);
    factors.matrixL().solveInPlace(cross);
    if (factors.info() != Eigen::Success || !cross.allFinite())
      throw RunError(
          "the measurements cannot be joined with the model: the covariance is singular");
  }

  std::vector<Belief> beliefs;
  Eigen::Index first = 0;
  for (const auto& cell : cells) {
    Belief& belief = beliefs.emplace_back();
    const Eigen::Index end = first + std::ssize(cell);
    for (Eigen::Index a = first; a < end; ++a) {
      belief.means.push_back(wanted[a].point.log_time +
                             cross.col(a).dot(cross.col(cross.cols() - 1)));
      for (Eigen::Index b = first; b < end; ++b) {
        belief.prior_covariance.push_back(covariance_of(wanted[a], wanted[b]));
        belief.covariance.push_back(belief.prior_covariance.back() -
                                    cross.col(a).dot(cross.col(b)));
      }
    }
    first = end;
  }
  return beliefs;
}

}  // namespace hatmpi
