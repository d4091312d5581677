#pragma once

#include <optional>
#include <vector>

// What may be promised for a predicted gain, from how such predictions fared. Gains are logarithms.
namespace hatmpi {

// Of a rule's predicted gain, `share` comes true on average, and nearly always between `low` and
// `high` of it. The first `doubtful` of the gain does not count towards the lower end. These values
// are assumed where too few predictions were tried.
struct Claims {
  double share = 0.7;
  double low = 0.1;
  double high = 1.5;
  double doubtful = 0.25;

  // The ends of the interval, which leave room for a machine unlike the few that were tried.
  double at_least(double predicted) const;
  double at_most(double predicted) const;
};

struct TriedPrediction {
  double predicted = 0;
  double realised = 0;
  double weight = 1;
};

// Small gains are doubtful up to where the larger ones stop holding losses. If they never do, `low`
// is below zero. Nothing for too few predictions.
std::optional<Claims> claims_from(std::vector<TriedPrediction> tried, double share);

}  // namespace hatmpi
