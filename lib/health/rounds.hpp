#pragma once

#include <cstddef>
#include <vector>

// Which nodes are timed together. Nodes are numbered from zero.
namespace hatmpi {

// The two ends of a link, the lower first, or one node by itself.
using Team = std::vector<int>;
using Teams = std::vector<Team>;

Team link_between(int a, int b);

// With `all_pairs`, or few nodes, every pair meets once. Otherwise the count grows with the
// logarithm of the nodes.
int round_count(int nodes, bool all_pairs);
// Pairs that share no node. Early rounds pair neighbours, which usually share a switch, so that
// congestion higher up cannot hide a slow node.
Teams pairs_in_round(int nodes, bool all_pairs, int round);

// The teams' positions, in batches of up to `at_once` in which no node appears twice.
std::vector<std::vector<size_t>> in_batches(const Teams& teams, size_t at_once);

}  // namespace hatmpi
