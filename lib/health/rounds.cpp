#include "health/rounds.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

namespace hatmpi {
namespace {

// So that each node has enough partners for a few slow ones not to matter.
constexpr int extra_rounds = 3;

// With an odd count, one node rests in each round.
int rounds_for_all_pairs(int nodes) { return nodes < 2 ? 0 : nodes - 1 + nodes % 2; }

Teams round_robin(int nodes, int round) {
  const int circle = rounds_for_all_pairs(nodes);
  Teams pairs;
  if (circle < nodes) pairs.push_back(link_between(round, circle));
  for (int step = 1; step <= circle / 2; ++step)
    pairs.push_back(link_between((round + step) % circle, (round + circle - step) % circle));
  return pairs;
}

}  // namespace

Team link_between(int a, int b) { return {std::min(a, b), std::max(a, b)}; }

int round_count(int nodes, bool all_pairs) {
  const int few = static_cast<int>(std::bit_width(static_cast<unsigned>(nodes - 1))) + extra_rounds;
  const int all = rounds_for_all_pairs(nodes);
  return all_pairs ? all : std::min(all, few);
}

Teams pairs_in_round(int nodes, bool all_pairs, int round) {
  const int rounds = round_count(nodes, all_pairs);
  if (rounds == rounds_for_all_pairs(nodes)) return round_robin(nodes, round);
  const auto distance =
      static_cast<int>(std::lround(std::pow(nodes / 2.0, round / (rounds - 1.0))));
  Teams pairs;
  for (int block = 0; block < nodes; block += 2 * distance) {
    const int half = std::min(distance, (nodes - block) / 2);
    // Shifted by the round, so that equal distances give other partners and another node rests.
    for (int first = block + round; first < block + round + half; ++first)
      pairs.push_back(link_between(first % nodes, (first + half) % nodes));
  }
  return pairs;
}

std::vector<std::vector<size_t>> in_batches(const Teams& teams, size_t at_once) {
  std::vector<std::vector<size_t>> batches;
  std::map<int, size_t> free_from;
  size_t first_with_room = 0;
  for (size_t i = 0; i < teams.size(); ++i) {
    size_t batch = first_with_room;
    for (const int node : teams[i]) batch = std::max(batch, free_from[node]);
    while (batch < batches.size() && batches[batch].size() >= at_once) ++batch;
    if (batch == batches.size()) batches.emplace_back();
    batches[batch].push_back(i);
    for (const int node : teams[i]) free_from[node] = batch + 1;
    while (first_with_room < batches.size() && batches[first_with_room].size() >= at_once)
      ++first_with_room;
  }
  return batches;
}

}  // namespace hatmpi
