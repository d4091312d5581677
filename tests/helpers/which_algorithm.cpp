// For each argument "collective:ranks:bytes", makes that call on the first ranks and prints what
// the preloaded tracer saw. "send:bytes" and "isend:bytes" print whether the last rank, which is
// the most remote, can complete that send before rank 0 receives it. "strided:bytes" is an Isend of
// a datatype with gaps.
#include <dlfcn.h>
#include <mpi.h>
#include <unistd.h>

#include <iostream>
#include <sstream>
#include <string>
#include <vector>

namespace {

int rank = 0;
int ranks = 0;

void call(const std::string& name, int bytes, MPI_Comm comm, int size) {
  std::vector<char> in(static_cast<size_t>(bytes) * size + 8);
  std::vector<char> out(in.size());
  std::vector<int> shares(size, bytes / 4 / size);
  shares[0] += bytes / 4 % size;
  if (name == "allreduce") MPI_Allreduce(in.data(), out.data(), bytes / 4, MPI_INT, MPI_SUM, comm);
  if (name == "reduce") MPI_Reduce(in.data(), out.data(), bytes / 4, MPI_INT, MPI_SUM, 0, comm);
  if (name == "reduce_scatter")
    MPI_Reduce_scatter(in.data(), out.data(), shares.data(), MPI_INT, MPI_SUM, comm);
  if (name == "alltoall")
    MPI_Alltoall(in.data(), bytes, MPI_BYTE, out.data(), bytes, MPI_BYTE, comm);
  if (name == "allgather")
    MPI_Allgather(in.data(), bytes, MPI_BYTE, out.data(), bytes, MPI_BYTE, comm);
  if (name == "reduce_scatter_block")
    MPI_Reduce_scatter_block(in.data(), out.data(), bytes / 4, MPI_INT, MPI_SUM, comm);
  if (name == "gather")
    MPI_Gather(in.data(), bytes, MPI_BYTE, out.data(), bytes, MPI_BYTE, 0, comm);
  if (name == "scatter")
    MPI_Scatter(in.data(), bytes, MPI_BYTE, out.data(), bytes, MPI_BYTE, 0, comm);
  const std::vector<int> counts(size, bytes);
  std::vector<int> places;
  for (int peer = 0; peer < size; ++peer) places.push_back(peer * bytes);
  if (name == "allgatherv")
    MPI_Allgatherv(in.data(), bytes, MPI_BYTE, out.data(), counts.data(), places.data(), MPI_BYTE,
                   comm);
  if (name == "alltoallv")
    MPI_Alltoallv(in.data(), counts.data(), places.data(), MPI_BYTE, out.data(), counts.data(),
                  places.data(), MPI_BYTE, comm);
  if (name == "bcast") MPI_Bcast(in.data(), bytes, MPI_BYTE, 0, comm);
  if (name == "barrier") MPI_Barrier(comm);
}

std::string trace(const std::string& name, int size, int bytes) {
  const auto begin =
      reinterpret_cast<void (*)(MPI_Comm)>(dlsym(RTLD_DEFAULT, "hatmpi_trace_begin"));
  const auto end = reinterpret_cast<const char* (*)()>(dlsym(RTLD_DEFAULT, "hatmpi_trace_end"));
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank < size ? 0 : MPI_UNDEFINED, rank, &comm);
  if (comm == MPI_COMM_NULL) return {};
  call(name, bytes, comm, size);
  begin(comm);
  call(name, bytes, comm, size);
  std::string seen = end();
  MPI_Comm_free(&comm);
  return seen;
}

std::string protocol(const std::string& send, int bytes) {
  std::vector<char> data(2 * static_cast<size_t>(bytes));
  int completed = 0;
  if (rank == ranks - 1) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (send == "send") {
      MPI_Send(data.data(), bytes, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    } else if (send == "strided") {
      MPI_Datatype with_gaps = MPI_DATATYPE_NULL;
      MPI_Type_vector(bytes / 8, 8, 16, MPI_BYTE, &with_gaps);
      MPI_Type_commit(&with_gaps);
      MPI_Isend(data.data(), 1, with_gaps, 0, 1, MPI_COMM_WORLD, &request);
      MPI_Type_free(&with_gaps);
    } else {
      MPI_Isend(data.data(), bytes, MPI_BYTE, 0, 1, MPI_COMM_WORLD, &request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Send(nullptr, 0, MPI_BYTE, 0, 2, MPI_COMM_WORLD);
  } else if (rank == 0) {
    MPI_Probe(ranks - 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int poll = 0; poll < 400 && completed == 0; ++poll) {
      for (int i = 0; i < 100 && completed == 0; ++i)
        MPI_Iprobe(ranks - 1, 2, MPI_COMM_WORLD, &completed, MPI_STATUS_IGNORE);
      usleep(500);
    }
    MPI_Recv(data.data(), bytes, MPI_BYTE, ranks - 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(nullptr, 0, MPI_BYTE, ranks - 1, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return completed != 0 ? "eager" : "rendezvous";
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (const std::string& request : std::vector<std::string>(argv + 1, argv + argc)) {
    std::istringstream fields(request);
    std::string name;
    int first = 0;
    int second = 0;
    char colon = 0;
    std::getline(fields, name, ':') >> first >> colon >> second;
    const std::string seen = name == "send" || name == "isend" || name == "strided"
                                 ? protocol(name, first)
                                 : trace(name, first, second);
    if (rank == 0) std::cout << "ran " << request << ' ' << seen << '\n';
  }
  MPI_Finalize();
}
