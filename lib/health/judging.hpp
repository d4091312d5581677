#pragma once

#include <limits>

#include "dataset/run_record.hpp"

// Who is slower than their peers. Every time here is a natural logarithm.
namespace hatmpi {

using LogSamples = std::vector<double>;

// The faster quartile. A slow node is slow with every partner, and congestion or a slow partner
// affect only some of a healthy node's times.
double score_of(LogSamples times);

struct Peers {
  double typical = 0;
  // A node is slow when it lags the others by this much. It widens with the scatter among healthy
  // nodes and with their number, so that the chance of accusing any of them stays small.
  double margin = 0;

  // Paths through a fabric differ more than nodes do.
  double link_margin() const;
  bool suspects_node(double score) const { return score > typical + margin / 2; }
  bool suspects_link(double time) const { return time > typical + 0.75 * link_margin(); }
};

inline constexpr double no_slowest = std::numeric_limits<double>::infinity();

// Scores beyond `slowest` are too slow for the hardware, and do not set the standard unless nearly
// all are.
Peers peers_of(LogSamples scores, NodeTest test, double slowest = no_slowest);

enum class Suspicion { open, cleared, confirmed };

// From fresh times of a suspect, and of healthy nodes under the same conditions. It is never open
// after policy::most_retests times.
Suspicion suspicion_after(const LogSamples& suspect, const LogSamples& controls, double margin);

}  // namespace hatmpi
