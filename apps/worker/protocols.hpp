#pragma once

#include <memory>

#include "job.hpp"
#include "request.hpp"
#include "ucx_link.hpp"

namespace worker {

// Answers `protocols` and `lanes`, between rank 0 and a rank on its own node (path=intra) or on the
// next (path=inter).
class ProtocolBench {
 public:
  explicit ProtocolBench(const Placement& placement) : placement_(placement) {}
  // Times the default, eager and rendezvous, in that order.
  void measure(const Request& request);
  void report_lanes(const Request& request);

 private:
  bool connect(const std::string& path, size_t link_count);

  Placement placement_;
  std::string path_;
  MPI_Comm pair_ = MPI_COMM_NULL;
  std::vector<std::unique_ptr<UcxLink>> links_;
};

}  // namespace worker
