// Preloaded into the worker to spoil Alltoall's pairwise algorithm. SABOTAGE is one of:
// - "hang", "die" or "corrupt";
// - "dawdle", which adds half a second to each call;
// - "corrupt_derived", which spares calls with plain datatypes;
// - "slow" or "slightly_slow". MPI's clock is then made up, so that no test depends on a timing:
//   everything takes the same time, and pairwise 100 times or 4% longer.
#include <dlfcn.h>
#include <mpi.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>

namespace {

constexpr long ticks_per_reading = 25;
long ticks = 0;

std::string sabotage() {
  const char* setting = std::getenv("SABOTAGE");
  return setting != nullptr ? setting : "";
}

}  // namespace

extern "C" double MPI_Wtime() {
  static const bool made_up = sabotage().ends_with("slow");
  if (!made_up) return PMPI_Wtime();
  ticks += ticks_per_reading;
  return static_cast<double>(ticks) / (1 << 22);
}

extern "C" int ompi_coll_base_alltoall_intra_pairwise(const void* send, int send_count,
                                                      MPI_Datatype send_type, void* receive,
                                                      int receive_count, MPI_Datatype receive_type,
                                                      MPI_Comm comm, void* module) {
  static const auto real = reinterpret_cast<decltype(&ompi_coll_base_alltoall_intra_pairwise)>(
      dlsym(RTLD_NEXT, "ompi_coll_base_alltoall_intra_pairwise"));
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  const std::string how = rank == 1 ? sabotage() : "";
  if (how == "slow") ticks += 99 * ticks_per_reading;
  if (how == "slightly_slow") ++ticks;
  if (how == "hang") sleep(600);
  if (how == "dawdle") usleep(500'000);
  if (how == "die") std::raise(SIGKILL);
  const int status =
      real(send, send_count, send_type, receive, receive_count, receive_type, comm, module);
  const bool derived = send != MPI_IN_PLACE && send_type != receive_type;
  if (how == "corrupt" || (how == "corrupt_derived" && derived)) ++*static_cast<char*>(receive);
  return status;
}
