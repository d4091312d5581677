#pragma once

#include <mpi.h>

#include <string>

namespace worker {

inline constexpr const char* untouched_variant = "default:0:0:0:0";

// A duplicate of the communicator that runs the collective as the variant says, which is
// "component:algorithm:fan:segment:requests".
MPI_Comm make_variant(MPI_Comm base, const std::string& collective, const std::string& variant);

}  // namespace worker
