// A PMPI tool that is not linked to libmpi, so that only an MPI program can start with it
// preloaded.
#include <mpi.h>

extern "C" int MPI_Barrier(MPI_Comm comm) {
  return PMPI_Barrier(comm == MPI_COMM_NULL ? MPI_COMM_WORLD : comm);
}
