#pragma once

#include <set>

#include "verify/checks.hpp"
#include "verify/compared_jobs.hpp"

namespace hatmpi {

// Runs the worker's legal calls under the bundle. Open MPI's own choices get some of them wrong, so
// a failure counts only if the same call works without the bundle, and fails again with it.
class Conformance {
 public:
  Conformance(ComparedJobs& jobs, Assumptions assumed)
      : launches_(jobs), assumed_(std::move(assumed)) {}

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

  ComparedJobs& launches_;
  Assumptions assumed_;
  double patience_ = 0;
  // Indirect calls that failed without the bundle too. Each would cost two launches every time.
  std::map<std::string, std::set<int>> excused_;
};

}  // namespace hatmpi
