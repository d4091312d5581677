#pragma once

#include <map>

#include "workload/profile.hpp"

namespace hatmpi {

// Which node each rank of a job runs on.
class Placement {
 public:
  explicit Placement(std::vector<int> node_of_ranks);

  Shape world() const;
  Shape shape_of(const std::vector<int>& members) const;
  ShapeKind kind_of(std::vector<int> members) const;
  Path path_between(int a, int b) const {
    return node_of_[a] == node_of_[b] ? Path::intra : Path::inter;
  }

 private:
  std::vector<int> node_of_;
  std::map<int, int> ranks_on_;
};

}  // namespace hatmpi
