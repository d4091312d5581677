#pragma once

#include <mpi.h>

// Proves which algorithm ran, by standing in front of libmpi's own functions. The same file builds
// as a library to preload.
extern "C" {

// Forgets what was seen and watches calls on this communicator.
void hatmpi_trace_begin(MPI_Comm comm);
// What was seen since, in order and without repeats, such as
// "allreduce_intra_ring,allreduce_intra_recursivedoubling" or "ucc".
const char* hatmpi_trace_end();
}
