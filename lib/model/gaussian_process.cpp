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
constexpr double cell_deviation = 0.5;
constexpr double sibling_deviation = 0.05;
constexpr double parameter_deviation = 0.15;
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

// The choices of a cell follow each other, and share what the exponential costs.
std::vector<double> nearness_to(const Place& place, const std::vector<Place>& others) {
  std::vector<double> nearness(others.size());
  for (size_t i = 0; i < others.size(); ++i) {
    nearness[i] = i > 0 && others[i].position == others[i - 1].position
                      ? nearness[i - 1]
                      : std::exp(-(place.position - others[i].position).norm());
  }
  return nearness;
}

double covariance_of(const Place& a, const Place& b, double nearness) {
  // The whole machine is faster or slower, and so is everything in a cell.
  double covariance = 0.5 + cell_deviation * cell_deviation * nearness;
  if (a.family == b.family)
    covariance += a.point.standard_deviation * b.point.standard_deviation * nearness;
  if (a.point.runs == b.point.runs) {
    const double own = a.point.runs.has_parameters() ? parameter_deviation : sibling_deviation;
    covariance += own * own * nearness;
  }
  return covariance;
}

double shared_noise_of(const Observation& a, const Observation& b) {
  const bool one_series = a.point.cell.shape == b.point.cell.shape && a.timed == b.timed;
  return one_series ? a.shared_error * b.shared_error : 0;
}

double deviation_of_difference(const std::vector<double>& covariance, size_t count, size_t a,
                               size_t b) {
  return std::sqrt(std::max(
      covariance[a * count + a] + covariance[b * count + b] - 2 * covariance[a * count + b], 0.0));
}

}  // namespace

double LogTimes::deviation_between(size_t a, size_t b) const {
  return deviation_of_difference(covariance, means.size(), a, b);
}
double LogTimes::prior_deviation_between(size_t a, size_t b) const {
  return deviation_of_difference(prior_covariance, means.size(), a, b);
}

std::vector<LogTimes> condition_on(const std::vector<Observation>& observations,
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
  std::vector<double> to_seen;
  std::vector<double> to_wanted;
  for (Eigen::Index i = 0; i < count; ++i) {
    if (i == 0 || seen[i].position != seen[i - 1].position) {
      to_seen = nearness_to(seen[i], seen);
      to_wanted = nearness_to(seen[i], wanted);
    }
    for (Eigen::Index j = 0; j <= i; ++j)
      gram(i, j) = covariance_of(seen[i], seen[j], to_seen[j]) +
                   shared_noise_of(observations[i], observations[j]);
    gram(i, i) += std::pow(least_noise, 2) + std::pow(observations[i].error, 2);
    for (Eigen::Index j = 0; j < std::ssize(wanted); ++j)
      cross(i, j) = covariance_of(seen[i], wanted[j], to_wanted[j]);
    cross(i, cross.cols() - 1) = observations[i].log_time - observations[i].point.log_time;
  }
  if (count > 0) {
    const Eigen::LLT<Eigen::MatrixXd> factors(gram);
    factors.matrixL().solveInPlace(cross);
    if (factors.info() != Eigen::Success || !cross.allFinite())
      throw RunError(
          "the measurements cannot be joined with the model: the covariance is singular");
  }

  std::vector<LogTimes> distributions;
  Eigen::Index first = 0;
  for (const auto& cell : cells) {
    LogTimes& log_times = distributions.emplace_back();
    const Eigen::Index end = first + std::ssize(cell);
    for (Eigen::Index a = first; a < end; ++a) {
      log_times.means.push_back(wanted[a].point.log_time +
                                cross.col(a).dot(cross.col(cross.cols() - 1)));
      for (Eigen::Index b = first; b < end; ++b) {
        log_times.prior_covariance.push_back(covariance_of(wanted[a], wanted[b], 1));
        log_times.covariance.push_back(log_times.prior_covariance.back() -
                                       cross.col(a).dot(cross.col(b)));
      }
    }
    first = end;
  }
  return distributions;
}

}  // namespace hatmpi
