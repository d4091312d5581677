#pragma once

#include <mpi.h>

#include <string>

namespace trace {

// Times the link from rank 0 to one rank on its node and to one on another, and returns the lines
// for rank 0's record. Every rank of the world must call it.
std::string time_links(MPI_Comm world);

}  // namespace trace
