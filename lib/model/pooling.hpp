#pragma once

#include <vector>

// Tells gains from noise. One choice's gains over the sizes are taken to be runs of neighbours that
// share an effect, which is either nothing or drawn from a wide distribution. How noisy timings are
// and how often the effect is nothing are estimated from all series together (empirical Bayes), so
// the more comparisons turn out to be ties, the more evidence a gain needs.
namespace hatmpi {

// A log default time over a choice's time, as measured at one size.
struct GainPoint {
  // The size's binary logarithm.
  double octave = 0;
  double gain = 0;
  // The standard error that the rows themselves report; zero when they do not.
  double error = 0;
  int repeats = 1;
};

// Ascending by size.
using GainSeries = std::vector<GainPoint>;

// Standard deviations are of a gain, which holds the noise of two timings.
struct NoiseModel {
  // Differs from size to size, so pooling averages it out.
  double independent = 0;
  // Shared by neighbouring sizes, as a launch's luck is, so pooling does not.
  double shared = 0;
  // The share of runs that are ties.
  double tie_share = 0;
};

struct PooledGain {
  // The posterior mean, which unlike the measured gain is not inflated by picking the largest.
  double mean = 0;
  // That the choice is no faster than the default: the local false discovery rate.
  double chance_of_no_gain = 1;
};

// `placement_varies` says that the choices ran within one node in launches of their own, whose
// ranks may have landed on other cores.
NoiseModel estimate_noise(const std::vector<GainSeries>& all, bool placement_varies);
// One per point.
std::vector<PooledGain> pool_gains(const GainSeries& series, const NoiseModel& noise);

}  // namespace hatmpi
