// Preloaded into hatmpi and its worker, so that a budget runs out at the same point in every run.
// hatmpi's clock shows one second for each byte in the file that MADE_UP_CLOCK names. A launch
// takes four seconds. An Allreduce of 64 KiB or more never ends, and the clock then gains a second
// at each reading until hatmpi ends the job. Nothing else takes any time.
#include <dlfcn.h>
#include <mpi.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <string>

namespace {

// The libraries that this one needs start before it, and UCX then waits for the clock to move.
bool has_started = false;
[[gnu::constructor]] void start() { has_started = true; }

bool in_hatmpi() { return std::string_view(program_invocation_short_name) == "hatmpi"; }
std::string clock_file() { return std::getenv("MADE_UP_CLOCK"); }
std::string stuck_mark() { return clock_file() + ".stuck"; }
void spend(size_t seconds) {
  std::ofstream(clock_file(), std::ios::app) << std::string(seconds, '.');
}

bool is_first_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank == 0;
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" int clock_gettime(clockid_t clock, timespec* time) {
  static const auto real =
      reinterpret_cast<decltype(&clock_gettime)>(dlsym(RTLD_NEXT, "clock_gettime"));
  if (clock != CLOCK_MONOTONIC || !has_started || !in_hatmpi()) return real(clock, time);
  if (std::filesystem::exists(stuck_mark())) spend(1);
  *time = {static_cast<time_t>(std::filesystem::file_size(clock_file())), 0};
  return 0;
}

extern "C" int kill(pid_t pid, int sig) {
  static const auto real = reinterpret_cast<decltype(&kill)>(dlsym(RTLD_NEXT, "kill"));
  if (in_hatmpi()) std::filesystem::remove(stuck_mark());
  return real(pid, sig);
}

extern "C" int MPI_Init(int* argc, char*** argv) {
  const int status = PMPI_Init(argc, argv);
  if (is_first_rank()) spend(4);
  return status;
}

extern "C" int MPI_Allreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype,
                             MPI_Op op, MPI_Comm comm) {
  if (count >= 16384 && is_first_rank()) {
    std::ofstream(stuck_mark()).close();
    sleep(600);
  }
  return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}
