#pragma once

namespace hatmpi {

// One line of a coll/tuned rules file. Algorithm 0 is the built-in choice.
struct Rule {
  int algorithm = 0;
  int fan = 0;
  int segment_bytes = 0;
  int max_requests = 0;
  bool operator==(const Rule&) const = default;
};

}  // namespace hatmpi
