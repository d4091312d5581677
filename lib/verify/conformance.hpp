#pragma once

#include <set>

#include "verify/launches.hpp"

namespace hatmpi {

// Runs the worker's legal calls under the bundle. Open MPI's own choices get some of them wrong, so
// a failure counts only if the same call works without the bundle, and fails again with it.
class Conformance {
 public:
  explicit Conformance(Launches& launches) : launches_(launches) {}

  // The first call that the bundle breaks, in words. `call_seconds` is what a plain call takes.
  Text broken_call(const LegalCalls& calls, double call_seconds);

 private:
  struct FailedCall {
    int index = 0;
    std::string name;
    std::string how;
    bool ended_job = false;
  };

  std::optional<FailedCall> first_failure(const LegalCalls& calls, int first, int last,
                                          bool with_bundle);
  std::vector<FailedCall> failures_from(const LegalCalls& calls, int first);

  Launches& launches_;
  double patience_ = 0;
  // Indirect calls that failed without the bundle too. Each would cost two launches every time.
  std::map<Collective, std::set<int>> excused_;
};

}  // namespace hatmpi
