#pragma once

#include "decide/decide.hpp"
#include "measure/replay.hpp"
#include "measure/session.hpp"

namespace hatmpi {

// Unless the plan says otherwise, buffers take one of this many parts of a node's memory.
inline constexpr Bytes parts_of_memory_for_buffers = 4;

// What a run may measure, and how carefully.
struct Plan {
  std::vector<Collective> collectives = usual_collectives();
  Bytes min_bytes = 1;
  Bytes max_bytes = 4 * MiB;
  // Empty picks them from the layout.
  std::vector<int> ranks;
  bool threshold = true;
  // Whether the table of launch-time settings is raced.
  bool settings = false;
  // The most launches in which a shortlisted threshold, or a setting, is tried.
  int threshold_rounds = 6;
  // For buffers, per node. Unset is a quarter of the node's memory.
  std::optional<Bytes> max_memory;
  Pace pace;
  Pace threshold_pace{9, 3000};
};

// What the file leaves out stays as in `plan`.
Plan load_plan(const fs::path& path, Plan plan = {});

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

// The whole job and one node first. Other counts beyond a node fill whole nodes, except the largest
// power of two.
std::vector<int> rank_counts(const Layout& layout, int ranks_per_node);
// Per node.
Bytes memory_for_buffers(const Plan& plan, const Machine& machine);
// Whether the cell's buffers, and the algorithms' own, fit the plan's bound on memory.
bool fits_memory(const Cell& cell, int ranks_per_node, const Plan& plan, const Machine& machine);
bool fits_memory(const TrafficPoint& point, const Plan& plan, const Machine& machine);
// Most valuable first, and grouped by layout. With a focus, only where the application spends time.
std::vector<Sweep> plan_sweeps(const Machine& machine, const Layout& layout, const Plan& plan,
                               const Focus& focus);
// The communicators that han makes within a node and between nodes follow tuned's rules for their
// size. These are the sweeps for them that `planned` lacks.
std::vector<Sweep> sweeps_beneath_han(const Machine& machine, const Layout& layout,
                                      const Plan& plan, const std::vector<Sweep>& planned,
                                      bool is_simple);
std::vector<Sweep> recorded_sweeps(const ReplayMeasurer& recording, const Plan& plan,
                                   const std::optional<Layout>& layout);

}  // namespace hatmpi
