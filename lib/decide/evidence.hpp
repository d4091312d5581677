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
  bool names_unknown_default = false;
  // Where choices are ranked by their gain as measured, the part of it that is put down to noise.
  double selection_bias = 0;

  double expected() const { return gain - selection_bias; }
};

// The choices that may be written for one size. Any other could be slower than the default.
struct Evidence {
  Bytes bytes = 0;
  std::map<Choice, Estimate> admissible;
  // Why nothing wins.
  Reason reason = Reason::none;
  // Those known to be slower, which only matter when shapes are weighed against each other.
  std::map<Choice, Estimate> losing;
};

struct EvidenceRules {
  Trust trust = Trust::confident;
  bool assume_commutative = false;
  // Counts whatever looks like a win, for the search to measure. Never for a bundle.
  bool exploring = false;
};

std::vector<Evidence> gather_evidence(Posterior& posterior, Collective collective,
                                      const Shape& shape, const std::vector<Bytes>& sizes,
                                      const EvidenceRules& rules);

}  // namespace hatmpi
