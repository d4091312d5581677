#pragma once

#include <map>

#include "job.hpp"
#include "request.hpp"

namespace worker {

// Answers `measure`: times several ways to run one operation at one size. An operation's name can
// begin with "staggered_", and end with "_in_groups", "_in_rows" or "_in_columns". For the last
// two, the request gives the ranks of one row or column. "job_start" is the time that MPI_Init
// took.
class CollectiveBench {
 public:
  CollectiveBench(const Placement& placement, double seconds_to_start)
      : placement_(placement), seconds_to_start_(seconds_to_start) {}
  void measure(const Request& request);
  // Answers `tracing`: what was seen of a call that tuned is sure to serve.
  void report_tracing();

 private:
  MPI_Comm communicator_for(int ranks, int ranks_per_node);
  MPI_Comm group_within(MPI_Comm base, const std::string& groups, int ranks, int ranks_per_node);
  MPI_Comm variant_of(MPI_Comm base, const std::string& collective, const std::string& variant);

  Placement placement_;
  double seconds_to_start_;
  std::map<std::pair<int, int>, MPI_Comm> shapes_;
  std::map<std::pair<MPI_Comm, std::string>, MPI_Comm> variants_;
};

}  // namespace worker
