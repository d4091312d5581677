#pragma once

#include <compare>

#include "openmpi/collectives.hpp"
#include "transfer/shape.hpp"

namespace hatmpi {

inline constexpr Bytes max_message_bytes = 64 * GiB;

// The unit within which choices are compared. `bytes` is the size that OSU prints.
struct Cell {
  Collective collective{};
  Shape shape;
  Bytes bytes = 0;
  auto operator<=>(const Cell&) const = default;
};

// A stretch of a map, for a range-based loop. (Clang 14 cannot compile libstdc++'s subrange.)
template <typename Iterator>
struct Stretch {
  Iterator first;
  Iterator last;
  Iterator begin() const { return first; }
  Iterator end() const { return last; }
};

// The entries of a map by cell that belong to one collective, or to one of its shapes.
template <typename Map>
Stretch<typename Map::const_iterator> cells_of(const Map& map, Collective collective) {
  return {map.lower_bound({collective}), map.lower_bound({collective, {max_ranks + 1}})};
}
template <typename Map>
Stretch<typename Map::const_iterator> cells_of(const Map& map, Collective collective,
                                               const Shape& shape) {
  return {map.lower_bound({collective, shape}),
          map.lower_bound({collective, {shape.ranks, shape.nodes + 1}})};
}

// The jobs that a bundle is for.
struct Layout {
  int nodes = 1;
  // Ascending.
  std::vector<int> ranks_per_node;

  int densest() const { return ranks_per_node.back(); }
  int ranks() const { return nodes * densest(); }
  bool operator==(const Layout&) const = default;
};

// A layout's ranks per node, as people list them.
std::optional<std::vector<int>> parse_densities(const std::string& text);
inline constexpr const char* expected_densities =
    "up to 16 counts from 1 to 16384, separated by commas";

}  // namespace hatmpi
