// Preloaded into the worker to spoil Alltoall's pairwise algorithm. SABOTAGE is "slow", "hang",
// "die" or "corrupt".
#include <dlfcn.h>
#include <mpi.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>

extern "C" int ompi_coll_base_alltoall_intra_pairwise(const void* send, int send_count,
                                                      MPI_Datatype send_type, void* receive,
                                                      int receive_count, MPI_Datatype receive_type,
                                                      MPI_Comm comm, void* module) {
  static const auto real = reinterpret_cast<decltype(&ompi_coll_base_alltoall_intra_pairwise)>(
      dlsym(RTLD_NEXT, "ompi_coll_base_alltoall_intra_pairwise"));
  const char* setting = std::getenv("SABOTAGE");
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  const std::string how = rank == 1 && setting != nullptr ? setting : "";
  if (how == "slow") usleep(200);
  if (how == "hang") sleep(600);
  if (how == "die") std::raise(SIGKILL);
  const int status =
      real(send, send_count, send_type, receive, receive_count, receive_type, comm, module);
  if (how == "corrupt") ++*static_cast<char*>(receive);
  return status;
}
