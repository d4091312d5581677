#pragma once

#include <map>

#include "machine/machine.hpp"
#include "model/claims.hpp"
#include "model/reason.hpp"
#include "openmpi/cell.hpp"

// What a model has seen, and how far beyond that it may be believed.
namespace hatmpi {

// One site's nodes with one processor and one link rate. Without a known processor, the machine's
// name stands for them.
std::string node_type_of(const Machine& machine);
// How models of formats 1 and 2, which kept no hardware, name a node type.
std::string node_type_by_name(const std::string& site, const std::string& name);
// The entry for this machine's nodes in a map or a set by node type, or its end.
template <typename ByNodeType>
auto find_node_type(const ByNodeType& known, const Machine& machine) {
  const auto found = known.find(node_type_of(machine));
  return found != known.end() ? found : known.find(node_type_by_name(machine.site, machine.name));
}

// The largest jobs and messages among some measurements.
struct Extent {
  int ranks = 0;
  int ranks_per_node = 0;
  Bytes bytes = 0;
  // Zero in models of formats 1 and 2.
  int nodes = 0;

  void include(const Cell& cell);
  Reason reason_against(const Cell& cell) const;
};

// For one collective, within one node or between nodes.
struct Experience {
  Strings sites;
  Extent extent;
  std::map<std::string, Extent> by_node_type;
  // Predictions for each site, made without it, gained and almost never lost.
  bool carries_over = false;
  // The same for those alone in which the physics is clear.
  bool clear_physics_carries_over = false;
  Claims claims = {};

  void include(const Machine& machine, const Cell& cell);
  // Against any prediction on which the learners agree.
  Reason reason_to_distrust(const Machine& machine, const Cell& cell) const;
  bool admits_clear_physics(const Machine& machine, const Cell& cell) const;
};

// A collective, and whether the communicator spans nodes.
using Reach = std::pair<Collective, bool>;
inline Reach reach_of(const Cell& cell) { return {cell.collective, cell.shape.nodes > 1}; }

}  // namespace hatmpi
