#pragma once

#include <map>
#include <string>
#include <vector>

#include "decide/tuning.hpp"

// Inline SVG, which needs no script and no network.
namespace hatmpi {

std::string colour_of(const Choice& choice);

struct Series {
  std::string label;
  std::string colour;
  bool dashed = false;
  // Microseconds by size.
  std::map<Bytes, double> points;
};

struct Marker {
  std::string label;
  Bytes bytes = 0;
  bool strong = false;
};

std::string legend(const std::vector<Series>& series);
// Time against size, both on log scales.
std::string latency_chart(const std::vector<Series>& series, const std::vector<Marker>& markers,
                          int width, int height);
// Rank counts down, sizes across. Predicted and simulated choices are hatched.
std::string choice_map(Collective collective, const std::vector<RankBlock>& blocks);
// One test's figures, as a bar for each node's speed.
std::string node_chart(const std::vector<NodeFigure>& figures);

}  // namespace hatmpi
