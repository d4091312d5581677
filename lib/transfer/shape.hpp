#pragma once

#include <bit>
#include <compare>

namespace hatmpi {

inline constexpr int max_ranks = 1 << 24;

constexpr int divide_up(int a, int b) { return (a + b - 1) / b; }

constexpr int power_of_two_at_most(int number) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(number)));
}
constexpr bool is_power_of_two(int number) { return power_of_two_at_most(number) == number; }

// A communicator's size and how many nodes it spans.
struct Shape {
  int ranks = 0;
  int nodes = 0;

  static Shape packed(int ranks, int ranks_per_node) {
    return {ranks, divide_up(ranks, ranks_per_node)};
  }
  int ranks_per_node() const { return divide_up(ranks, nodes); }
  bool fits(int layout_ranks_per_node) const {
    return *this == packed(ranks, layout_ranks_per_node);
  }
  auto operator<=>(const Shape&) const = default;
};

}  // namespace hatmpi
