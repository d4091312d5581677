#pragma once

#include "model/posterior.hpp"

namespace hatmpi {

enum class Trust { measured, confident, all };
constexpr auto spellings(Trust) { return std::array{"measured", "confident", "all"}; }

struct Estimate {
  // Log default time over this choice's time.
  double gain = 0;
  Origin origin = Origin::predicted;
  // A reason to leave the default. Otherwise it is a tie, good for joining two ranges.
  bool wins = false;
  // Worth writing even at no gain, because what the default would do is not known.
  bool pins = false;
  // Where choices are ranked by their gain as measured, the part of it that is put down to noise.
  double luck = 0;

  double expected() const { return gain - luck; }
};

// The choices that may be written for one size. Any other could be slower than the default.
struct Evidence {
  Bytes bytes = 0;
  std::map<Choice, Estimate> admissible;
  // Why nothing wins.
  Doubt doubt = Doubt::none;
  // Those known to be slower, which only matter when shapes are weighed against each other.
  std::map<Choice, Estimate> losing;
};

struct EvidenceRules {
  Trust trust = Trust::confident;
  bool assume_commutative = false;
  // Counts whatever looks like a win, for the search to measure. Never for a bundle.
  bool exploring = false;
};

std::vector<Evidence> gather_evidence(Knowledge& knowledge, Collective collective,
                                      const Shape& shape, const std::vector<Bytes>& sizes,
                                      const EvidenceRules& rules);

// For communicators of one size but different shapes. Without weights, a choice must lose in none
// of them; with weights, only the weighted sum counts.
Evidence combine_shapes(const std::vector<Evidence>& shapes, const std::vector<double>& weights);

}  // namespace hatmpi
