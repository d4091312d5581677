#include "model/pooling.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "numerics/statistics.hpp"

namespace hatmpi {
namespace {

// What is assumed until the data say otherwise: 5% per timing, counting as this many residuals.
constexpr double usual_independent_noise = 0.07;
constexpr double weight_of_usual_noise = 3;
constexpr double least_independent_noise = 0.015;
// The values that are tried for the shared noise, with their prior probabilities. Two runs of one
// cluster, with a launch per algorithm, differed by up to 5% between nodes and 10% within one.
struct SharedNoise {
  double deviation;
  double prior;
  double prior_if_placement_varies;
};
constexpr std::array<SharedNoise, 4> shared_noises{
    {{0.01, 0.3, 0.1}, {0.025, 0.45, 0.1}, {0.05, 0.25, 0.2}, {0.1, 0, 0.6}}};
// The same for the share of ties.
constexpr std::array<std::array<double, 2>, 5> tie_shares{
    {{0.15, 0.1}, {0.3, 0.2}, {0.5, 0.3}, {0.7, 0.3}, {0.8, 0.1}}};

// Standard deviations: of a run's effect, and of how that varies from point to point.
struct EffectKind {
  double scale;
  double variation;
};
// A tie, and then equally likely kinds of real effect.
constexpr std::array<EffectKind, 5> effect_kinds{
    {{0, 0}, {0.15, 0}, {0.3, 0}, {0.4, 0.1}, {1.5, 0.3}}};
constexpr double usual_run_octaves = 8;
// These two keep the work linear.
constexpr size_t longest_run = 24;
constexpr size_t most_points_to_fit = 1500;

constexpr double impossible = -std::numeric_limits<double>::infinity();

double log_sum(double a, double b) {
  if (a < b) std::swap(a, b);
  return b - a > -30 ? a + std::log1p(std::exp(b - a)) : a;
}

double independent_noise_in(const std::vector<GainSeries>& all) {
  std::vector<double> residuals;
  for (const auto& series : all) {
    for (size_t i = 2; i < series.size(); ++i) {
      const GainPoint& low = series[i - 2];
      const GainPoint& middle = series[i - 1];
      const GainPoint& high = series[i];
      // Over a longer span, the true curve's bend would count as noise.
      if (high.octave - low.octave > 3.1) continue;
      const double t = (middle.octave - low.octave) / (high.octave - low.octave);
      residuals.push_back(
          std::abs(middle.gain - (1 - t) * low.gain - t * high.gain) /
          std::sqrt(1.0 / middle.repeats + (1 - t) * (1 - t) / low.repeats + t * t / high.repeats));
    }
  }
  if (residuals.empty()) return usual_independent_noise;
  const auto count = static_cast<double>(residuals.size());
  const double variance = (count * std::pow(1.4826 * median(residuals), 2) +
                           weight_of_usual_noise * std::pow(usual_independent_noise, 2)) /
                          (count + weight_of_usual_noise);
  return std::max(std::sqrt(variance), least_independent_noise);
}

std::vector<double> variances_of(const GainSeries& series, double independent) {
  std::vector<double> variances;
  for (size_t i = 0; i < series.size(); ++i) {
    const GainPoint& point = series[i];
    double variance =
        std::max(point.error * point.error, independent * independent / point.repeats);
    // A single timing that stands out from both neighbours may be an outlier.
    if (i > 0 && i + 1 < series.size() && point.repeats == 1) {
      const auto [low, high] = std::minmax(series[i - 1].gain, series[i + 1].gain);
      const double excess = std::abs(point.gain - std::clamp(point.gain, low, high));
      if (excess > 4 * independent) variance += std::pow(4 * independent, 2);
    }
    variances.push_back(variance);
  }
  return variances;
}

// Neighbouring points, under the assumption that they share an effect of one kind.
class Run {
 public:
  Run(const EffectKind& kind, double shared_noise)
      : effect_(kind.scale * kind.scale),
        common_(effect_ + shared_noise * shared_noise),
        variation_(kind.variation * kind.variation) {}

  void add(double gain, double variance) {
    const double total = variance + variation_;
    precision_ += 1 / total;
    weighted_sum_ += gain / total;
    misfit_ += gain * gain / total + std::log(total);
  }

  double log_likelihood() const {
    return (level() * weighted_sum_ - misfit_ - std::log1p(common_ * precision_)) / 2;
  }

  PooledGain posterior_at(double gain, double variance) const {
    if (effect_ == 0) return {};
    const double real_share = effect_ / common_;
    const double own_share = variation_ / (variance + variation_);
    const double mean = real_share * level() + own_share * (gain - level());
    const double deviation =
        std::sqrt(effect_ * (1 - real_share) + variation_ * (1 - own_share) +
                  std::pow(real_share - own_share, 2) * common_ / (1 + common_ * precision_));
    return {mean, normal_cdf(-mean / deviation)};
  }

 private:
  double level() const { return common_ * weighted_sum_ / (1 + common_ * precision_); }

  // Variances: of the effect, of it and the shared noise, and of a point's own part of it.
  double effect_;
  double common_;
  double variation_;
  double precision_ = 0;
  double weighted_sum_ = 0;
  double misfit_ = 0;
};

// Every way to cut a series into runs, weighed by dynamic programming.
class Partitions {
 public:
  Partitions(const GainSeries& series, const NoiseModel& noise)
      : series_(series),
        noise_(noise),
        variances_(variances_of(series, noise.independent)),
        from_(series.size() + 1, impossible) {
    for (size_t i = 0; i < series.size(); ++i) {
      log_lasting_.push_back(i + 1 == series.size()
                                 ? impossible
                                 : -std::max(series[i + 1].octave - series[i].octave, 0.25) /
                                       usual_run_octaves);
      log_ending_.push_back(std::log(-std::expm1(log_lasting_.back())));
    }
    from_.back() = 0;
    for (size_t first = series.size(); first-- > 0;) {
      for_each_run_from(first, [&](size_t end, const Run&, double log_weight) {
        from_[first] = log_sum(from_[first], log_weight + from_[end]);
      });
    }
  }

  double log_likelihood() const { return from_[0]; }

  std::vector<PooledGain> posterior() const {
    std::vector<PooledGain> pooled(series_.size());
    std::vector<double> before(series_.size() + 1, impossible);
    before[0] = 0;
    for (size_t first = 0; first < series_.size(); ++first) {
      for_each_run_from(first, [&](size_t end, const Run& run, double log_weight) {
        before[end] = log_sum(before[end], before[first] + log_weight);
        const double chance = std::exp(before[first] + log_weight + from_[end] - from_[0]);
        for (size_t i = first; i < end && chance > 1e-6; ++i) {
          const PooledGain here = run.posterior_at(series_[i].gain, variances_[i]);
          pooled[i].mean += chance * here.mean;
          pooled[i].chance_of_no_gain -= chance * (1 - here.chance_of_no_gain);
        }
      });
    }
    return pooled;
  }

 private:
  template <typename Visit>
  void for_each_run_from(size_t first, const Visit& visit) const {
    for (const EffectKind& kind : effect_kinds) {
      Run run(kind, noise_.shared);
      double log_prior = std::log(
          kind.scale == 0 ? noise_.tie_share : (1 - noise_.tie_share) / (effect_kinds.size() - 1));
      for (size_t i = first; i < std::min(series_.size(), first + longest_run); ++i) {
        run.add(series_[i].gain, variances_[i]);
        visit(i + 1, run, log_prior + log_ending_[i] + run.log_likelihood());
        log_prior += log_lasting_[i];
      }
    }
  }

  const GainSeries& series_;
  NoiseModel noise_;
  std::vector<double> variances_;
  // The chances that a run goes on after each point, and that it ends there.
  std::vector<double> log_lasting_;
  std::vector<double> log_ending_;
  // The log likelihood of the points from each on, given that a run starts there.
  std::vector<double> from_;
};

// Stretches of the series, evenly spread, of about most_points_to_fit in all.
std::vector<GainSeries> sample_of(const std::vector<GainSeries>& all) {
  size_t points = 0;
  for (const auto& series : all) points += series.size();
  std::vector<GainSeries> sample;
  size_t seen = 0;
  size_t taken = 0;
  for (const auto& series : all) {
    for (size_t first = 0; first < series.size(); first += longest_run) {
      const size_t count = std::min(longest_run, series.size() - first);
      if (taken * points <= seen * most_points_to_fit) {
        sample.emplace_back(&series[first], &series[first] + count);
        taken += count;
      }
      seen += count;
    }
  }
  return sample;
}

}  // namespace

NoiseModel estimate_noise(const std::vector<GainSeries>& all, bool placement_varies) {
  const double independent = independent_noise_in(all);
  const std::vector<GainSeries> sample = sample_of(all);
  NoiseModel best;
  double best_score = impossible;
  for (const auto& [shared, prior, prior_if_placement_varies] : shared_noises) {
    for (const auto& [tie_share, tie_prior] : tie_shares) {
      const NoiseModel noise{independent, shared, tie_share};
      double score = std::log((placement_varies ? prior_if_placement_varies : prior) * tie_prior);
      if (score == impossible) continue;
      for (const auto& series : sample) score += Partitions(series, noise).log_likelihood();
      if (score > best_score) std::tie(best, best_score) = std::pair(noise, score);
    }
  }
  return best;
}

std::vector<PooledGain> pool_gains(const GainSeries& series, const NoiseModel& noise) {
  return Partitions(series, noise).posterior();
}

}  // namespace hatmpi
