#include "workload/shapes.hpp"

#include <set>

namespace hatmpi {

Placement::Placement(std::vector<int> node_of_ranks) : node_of_(std::move(node_of_ranks)) {
  for (const int node : node_of_) ++ranks_on_[node];
}

Shape Placement::world() const {
  return {static_cast<int>(node_of_.size()), static_cast<int>(ranks_on_.size())};
}

Shape Placement::shape_of(const std::vector<int>& members) const {
  std::set<int> nodes;
  for (const int rank : members) nodes.insert(node_of_[rank]);
  return {static_cast<int>(members.size()), static_cast<int>(nodes.size())};
}

ShapeKind Placement::kind_of(std::vector<int> members) const {
  const Shape shape = shape_of(members);
  if (shape.ranks == world().ranks) return ShapeKind::world;
  if (shape.nodes == 1 && shape.ranks == ranks_on_.at(node_of_[members[0]])) return ShapeKind::node;
  if (shape.ranks == 1) return ShapeKind::irregular;
  if (shape.ranks == shape.nodes && shape.nodes == world().nodes) return ShapeKind::one_per_node;
  std::sort(members.begin(), members.end());
  const int stride = members[1] - members[0];
  for (int i = 2; i < shape.ranks; ++i) {
    if (members[i] - members[i - 1] != stride) return ShapeKind::irregular;
  }
  // A line of a row-major grid, of any number of dimensions, that the job fills.
  const int span = stride * shape.ranks;
  if (world().ranks % span != 0 || members[0] % span >= stride) return ShapeKind::irregular;
  return stride == 1 ? ShapeKind::row : ShapeKind::column;
}

}  // namespace hatmpi
