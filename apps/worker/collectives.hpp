#pragma once

#include <map>

#include "job.hpp"
#include "request.hpp"

namespace worker {

// Answers `measure`: times several ways to run one operation at one size.
class CollectiveBench {
 public:
  explicit CollectiveBench(const Placement& placement) : placement_(placement) {}
  void measure(const Request& request);
  // Answers `tracing`: what was seen of a call that tuned is sure to serve.
  void report_tracing();

 private:
  MPI_Comm communicator_for(int ranks, int ranks_per_node);
  MPI_Comm group_within(MPI_Comm base, int ranks_per_node);
  MPI_Comm variant_of(MPI_Comm base, const std::string& collective, const std::string& variant);

  Placement placement_;
  std::map<std::pair<int, int>, MPI_Comm> shapes_;
  std::map<std::pair<MPI_Comm, std::string>, MPI_Comm> variants_;
};

}  // namespace worker
