#pragma once

#include <mpi.h>

#include <cstdint>

namespace worker {

// The flags of a UCX send that move its threshold.
struct SendFlags {
  std::uint32_t blocking;
  std::uint32_t nonblocking;
};

// Watches what the pml passes to UCX, between the two ranks of `pair`. Its own parameter for that
// cannot be asked, because Open MPI keeps it in memory that is long gone.
SendFlags observe_send_flags(MPI_Comm pair);

}  // namespace worker
