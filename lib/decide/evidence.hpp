#pragma once

#include "model/posterior.hpp"
#include "openmpi/assumptions.hpp"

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
  // The part of the gain that is put down to having picked the best of several.
  double selection_bias = 0;
  // How far a predicted gain's interval reaches from the expected one.
  double below = 0;
  double above = 0;

  double expected() const { return gain - selection_bias; }
  double low() const { return expected() - below; }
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
  // What the administrator's flags let even the safe level assume.
  Assumptions granted = {};
  Level level = Level::safe;
  // Counts whatever looks like a win, for the search to measure. Never for a bundle.
  bool exploring = false;
  // The ranks on a full node. A shape with a last node that is not full looks less dense.
  int fullest_node = 0;
  // For a collective that nobody asked for or measured, which still loses its cliffs.
  bool only_counts = false;

  const Assumptions& assumed() const { return level == Level::fast ? all_assumptions : granted; }
  bool assumes(Assumption assumption) const { return assumed().contains(assumption); }
};

std::vector<Evidence> gather_evidence(Posterior& posterior, Collective collective,
                                      const Shape& shape, const std::vector<Bytes>& sizes,
                                      const EvidenceRules& rules);

}  // namespace hatmpi
