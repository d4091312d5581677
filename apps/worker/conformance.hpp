#pragma once

#include <memory>

#include "job.hpp"
#include "request.hpp"

namespace worker {

// Answers `conform`: makes the legal calls of one collective at one size, from number `first` to
// number `last`, and stops at one that gives a wrong result. Each call is announced beforehand, so
// that hatmpi knows which one hung or died. `commutative=1` and `valid_types=1` leave out the calls
// that break that assumption, and the others keep their numbers.
class Conformance {
 public:
  explicit Conformance(const Placement& placement);
  ~Conformance();
  void run(const Request& request);

 private:
  struct Communicators;

  Placement placement_;
  // Those of the latest request, which the next one usually wants again.
  std::unique_ptr<Communicators> communicators_;
};

}  // namespace worker
