#pragma once

#include "decide/decide.hpp"
#include "measure/replay.hpp"
#include "measure/session.hpp"

namespace hatmpi {

// What a run may measure, and how carefully.
struct Plan {
  std::vector<Collective> collectives = usual_collectives();
  Bytes min_bytes = 1;
  Bytes max_bytes = 4 * MiB;
  // Empty picks them from the layout.
  std::vector<int> ranks;
  bool threshold = true;
  // For buffers, per node. Unset is a quarter of the node's memory.
  std::optional<Bytes> max_memory;
  Pace pace;
  Pace threshold_pace{9, 3000};
};

Plan load_plan(const fs::path& path);

// The sizes of one collective on one communicator.
struct Sweep {
  Collective collective{};
  Shape shape;
  int layout = 0;
  // Each with every choice that could be measured, the default first.
  std::vector<Query> cells;
  // How much a mistake matters, per cell.
  std::vector<double> weights;
  // What measuring every algorithm at every size would take, silent fall-backs included.
  int full_points = 0;
};

// The whole job, one full node, a count that is no power of two, then the powers of two.
std::vector<int> rank_counts(const Layout& layout, int ranks_per_node);
// Whether the cell's buffers, and the algorithms' own, fit the plan's bound on memory.
bool fits_memory(const Cell& cell, int ranks_per_node, const Plan& plan, const Machine& machine);
// Most valuable first, and grouped by layout. With a focus, only where the application spends time.
std::vector<Sweep> plan_sweeps(const Machine& machine, const Layout& layout, const Plan& plan,
                               const Focus& focus);
std::vector<Sweep> recorded_sweeps(const ReplayMeasurer& recording, const Plan& plan,
                                   const std::optional<Layout>& layout);

}  // namespace hatmpi
