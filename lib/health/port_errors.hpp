#pragma once

#include "health/health.hpp"

namespace hatmpi {

// The ports' error counters over a test. What they held before it may be months old.
class PortErrors {
 public:
  // Both take the worker's answers to `errors`.
  void start(const std::vector<Answer>& answers);
  void read(const std::vector<Answer>& answers);
  Text rises(const std::vector<NodeName>& nodes) const;

 private:
  // By node and counter.
  std::map<std::pair<size_t, std::string>, double> first_, latest_;
};

}  // namespace hatmpi
