// For benchmarks/traces.py: busy_ring ROUNDS MICROSECONDS exchanges a small message after each
// stretch of work. Rank 1 prints the loop's seconds, and its KiB of memory at their most.
#include <mpi.h>
#include <sys/resource.h>

#include <array>
#include <iostream>
#include <string>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const double work = std::stod(argv[2]) * 1e-6;
  std::array<double, 32> out{};
  std::array<double, 32> in{};
  const double start = MPI_Wtime();
  for (int round = std::stoi(argv[1]); round > 0; --round) {
    for (const double end = MPI_Wtime() + work; MPI_Wtime() < end;) ++out[0];
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(in.data(), in.size(), MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &request);
    MPI_Send(out.data(), out.size(), MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  const double seconds = MPI_Wtime() - start;
  MPI_Finalize();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  if (rank == 1) std::cout << seconds << ' ' << usage.ru_maxrss << '\n';
}
