#pragma once

#include "job.hpp"
#include "request.hpp"

namespace worker {

// Answers `hosts`, `errors`, `links` and `nodes`. Nodes are numbered from zero, and times are
// microseconds.
class HealthBench {
 public:
  explicit HealthBench(const Placement& placement) : placement_(placement) {}

  // Each node's names and addresses.
  void report_hosts() const;
  // Each node's error counters that are not zero.
  void report_port_errors() const;
  // From a core near the adapter that `beside` names, if any.
  // In all `teams` at once, such as 0:5,1:7: a small message, and a MiB in the slower direction.
  void time_links(const Request& request);
  // On each node of `teams`: all ranks copying a MiB between them, and a small Allreduce.
  void time_nodes(const Request& request);

 private:
  Placement placement_;
  MPI_Comm node_ = MPI_COMM_NULL;
  std::vector<char> messages_;
  std::vector<char> copies_;
};

}  // namespace worker
