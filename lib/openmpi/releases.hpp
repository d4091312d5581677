#pragma once

#include "openmpi/version.hpp"
#include "support/units.hpp"

// The releases at which Open MPI and UCX change what a setting means.
namespace hatmpi {

// The built-in decisions that we know date from this release.
inline constexpr Version oldest_openmpi{4, 1, 0};
// han outranks tuned, a forced algorithm beats the rules file, and mpirun is PRRTE.
inline constexpr Version openmpi_5{5, 0, 0};
// Rules are JSON, hcoll and sm are gone, and with XPMEM han also takes Alltoall.
inline constexpr Version openmpi_6{6, 0, 0};
inline constexpr Version openmpi_with_large_han_segments{6, 1, 0};

// coll/ucc can be given some collectives only, and hands back what UCC declines.
inline constexpr Version openmpi_with_ucc{4, 1, 4};

inline constexpr Version ucx_with_protocols_v2{1, 16, 0};
inline constexpr Version ucx_with_split_thresholds{1, 17, 0};
// Its estimates favour eager at every size, where the ranks of a node share one port.
inline constexpr Version ucx_that_may_stay_eager{1, 18, 0};
// Where blocking MPI_Send switches to rendezvous unless told otherwise.
inline constexpr Bytes ucx_default_blocking_threshold = 256 * KiB;

inline bool rules_hold_request_limit(const Version& openmpi) {
  return openmpi >= Version{5, 0, 7} || (openmpi.major == 4 && openmpi >= Version{4, 1, 8});
}

}  // namespace hatmpi
