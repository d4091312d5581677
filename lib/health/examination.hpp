#pragma once

#include <functional>
#include <optional>

#include "dataset/run_record.hpp"
#include "health/rounds.hpp"

// Times all nodes, and retests whichever look slow. It knows nothing of how times are taken.
namespace hatmpi {

struct Examination {
  int nodes = 0;
  // Either tests between nodes, or tests within one.
  std::vector<NodeTest> tests;
  // Times teams that share no node, all at once: for each, the microseconds of each test.
  std::function<std::vector<std::vector<double>>(const Teams&)> time;
  bool all_pairs = false;
  // Nodes on one kernel share its cores, so they take turns.
  bool in_turns = false;
  // A link is too slow for its hardware when a MiB takes longer than this.
  std::optional<double> slowest_us = {};
};

struct SlowTeam {
  Team team;
  double time_us = 0;
  // That of healthy nodes in the same retests.
  double usual_us = 0;
};

struct TestResult {
  NodeTest test{};
  std::vector<double> by_node_us;
  double typical_us = 0;
  // Nodes, and then links between nodes that are not slow themselves.
  std::vector<SlowTeam> slow;
  // Even a typical link, timed alone, is too slow for its hardware.
  bool all_slow = false;
};

std::vector<TestResult> examine(const Examination& examination);

}  // namespace hatmpi
