#include "links.hpp"

#include <algorithm>
#include <sstream>

#include "recorder.hpp"

namespace trace {
namespace {

constexpr int large_message = 1 << 20;

// One way, with an empty reply. The best of a few, since the first sets up the connection.
double seconds_to_send(int bytes, int times, int peer, bool sends, MPI_Comm comm) {
  std::vector<char> buffer(bytes);
  double best = 1e9;
  for (int i = 0; i < times; ++i) {
    const double start = now();
    if (!sends) PMPI_Recv(buffer.data(), bytes, MPI_CHAR, peer, 1, comm, MPI_STATUS_IGNORE);
    PMPI_Send(buffer.data(), sends ? bytes : 0, MPI_CHAR, peer, 1, comm);
    if (sends) PMPI_Recv(nullptr, 0, MPI_CHAR, peer, 1, comm, MPI_STATUS_IGNORE);
    best = std::min(best, now() - start);
  }
  return best;
}

}  // namespace

std::string time_links(MPI_Comm world) {
  int rank = 0;
  int size = 0;
  PMPI_Comm_rank(world, &rank);
  PMPI_Comm_size(world, &size);
  std::ostringstream out;
  out.imbue(std::locale::classic());
  for (const bool remote : {false, true}) {
    int peer = 1;
    while (rank == 0 && peer < size && recorder.is_remote(peer) != remote) ++peer;
    PMPI_Bcast(&peer, 1, MPI_INT, 0, world);
    if (peer == size || (rank != 0 && rank != peer)) continue;
    const double empty = seconds_to_send(0, 20, peer - rank, rank == 0, world);
    const double large = seconds_to_send(large_message, 3, peer - rank, rank == 0, world);
    out << "link " << remote << ' ' << empty / 2 << ' '
        << large_message / std::max(large - empty, 1e-6) << '\n';
  }
  return rank == 0 ? out.str() : "";
}

}  // namespace trace
