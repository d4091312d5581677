#pragma once

#include <mpi.h>
#include <ucp/api/ucp.h>

#include <string>
#include <vector>

#include "send_flags.hpp"

namespace worker {

// A UCX connection of its own between the two ranks of `pair`, set up as Open MPI's UCX pml would.
// Open MPI fixes the threshold at MPI_Init, so comparing protocols in one process needs these.
class UcxLink {
 public:
  // An empty threshold keeps the site's setting.
  UcxLink(MPI_Comm pair, int ranks_per_node, const std::string& threshold);
  ~UcxLink();
  UcxLink(const UcxLink&) = delete;
  UcxLink& operator=(const UcxLink&) = delete;

  // These start a transfer; wait() completes all that were started.
  void send(const char* data, size_t bytes, bool blocking);
  void receive(char* data, size_t bytes);
  void wait();
  // Both ranks call this before they turn to anything else. A transfer that is complete here may
  // still hold bytes or an acknowledgement that the peer waits for, and only progress sends them.
  void settle();
  // Such as "rc_mlx5/mlx5_0:1,tcp/eth0".
  std::string lanes() const;

 private:
  void track(ucs_status_ptr_t request);

  MPI_Comm pair_;
  SendFlags flags_;
  ucp_context_h context_ = nullptr;
  ucp_worker_h worker_ = nullptr;
  ucp_ep_h endpoint_ = nullptr;
  std::vector<ucs_status_ptr_t> pending_;
};

}  // namespace worker
