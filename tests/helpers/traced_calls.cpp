// An application for traces: traced_calls NAME REPEATS makes calls that are awkward to replay.
#include <mpi.h>

#include <map>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

namespace {

int rank = 0;
int ranks = 0;
// What no trace may hold.
std::vector<int> out(4096, 0x54455243);
std::vector<int> in(4096);

int neighbour(int distance) { return (rank + ranks + distance) % ranks; }

void keep_first(void*, void*, int*, MPI_Datatype*) {}

// On all ranks but the first, in reverse.
void collectives() {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? MPI_UNDEFINED : 0, -rank, &comm);
  if (rank == 0) return;
  const int me = ranks - 1 - rank;
  std::vector<int> counts(ranks - 1);
  std::iota(counts.begin(), counts.end(), 1);
  const std::vector<int> mine(ranks - 1, counts[me]);
  std::vector<int> offsets(ranks - 1);
  for (int i = 0; i < ranks - 1; ++i) offsets[i] = 64 * i;
  const std::vector<MPI_Datatype> types(ranks - 1, MPI_INT);
  MPI_Op ordered = MPI_OP_NULL;
  MPI_Op_create(keep_first, 0, &ordered);
  const auto both = [&](auto blocking, auto immediate, auto... arguments) {
    MPI_Request request = MPI_REQUEST_NULL;
    blocking(arguments..., comm);
    immediate(arguments..., comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  };
  int* from = out.data();
  int* to = in.data();
  both(MPI_Barrier, MPI_Ibarrier);
  both(MPI_Bcast, MPI_Ibcast, to, 3, MPI_INT, 1);
  both(MPI_Reduce, MPI_Ireduce, from, to, 5, MPI_INT, MPI_MAX, 1);
  both(MPI_Allreduce, MPI_Iallreduce, MPI_IN_PLACE, to, 6, MPI_INT, ordered);
  both(MPI_Scan, MPI_Iscan, from, to, 7, MPI_SHORT, MPI_MAX);
  both(MPI_Exscan, MPI_Iexscan, from, to, 8, MPI_INT, MPI_MAX);
  both(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, from, to, 9, MPI_INT, MPI_MAX);
  both(MPI_Reduce_scatter, MPI_Ireduce_scatter, from, to, counts.data(), MPI_INT, MPI_MAX);
  both(MPI_Allgather, MPI_Iallgather, from, 10, MPI_INT, to, 10, MPI_INT);
  both(MPI_Alltoall, MPI_Ialltoall, MPI_IN_PLACE, 0, MPI_INT, to, 11, MPI_INT);
  both(MPI_Gather, MPI_Igather, from, 12, MPI_INT, to, 12, MPI_INT, 1);
  both(MPI_Scatter, MPI_Iscatter, from, 13, MPI_INT, to, 13, MPI_INT, 1);
  both(MPI_Gatherv, MPI_Igatherv, from, mine[0], MPI_INT, to, counts.data(), offsets.data(),
       MPI_INT, 1);
  both(MPI_Scatterv, MPI_Iscatterv, from, counts.data(), offsets.data(), MPI_INT, to, mine[0],
       MPI_INT, 1);
  both(MPI_Allgatherv, MPI_Iallgatherv, from, mine[0], MPI_INT, to, counts.data(), offsets.data(),
       MPI_INT);
  both(MPI_Alltoallv, MPI_Ialltoallv, from, mine.data(), offsets.data(), MPI_INT, to, counts.data(),
       offsets.data(), MPI_INT);
  both(MPI_Alltoallw, MPI_Ialltoallw, from, counts.data(), offsets.data(), types.data(), to,
       mine.data(), offsets.data(), types.data());
  MPI_Op_free(&ordered);
  MPI_Comm_free(&comm);
}

// Every other rank sends four messages to rank 0, which takes them in four ways as they come.
void wildcards() {
  if (rank > 0) {
    for (int tag = 0; tag < 4; ++tag)
      MPI_Send(out.data(), 100 * rank + tag, MPI_INT, 0, tag, MPI_COMM_WORLD);
  }
  for (int i = 1; rank == 0 && i < ranks; ++i) {
    MPI_Recv(in.data(), 4096, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(in.data(), 4096, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    for (int done = 0; done == 0;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Status status;
    for (int found = 0; found == 0;)
      MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &status);
    MPI_Recv(in.data(), 4096, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    MPI_Message matched = MPI_MESSAGE_NULL;
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &matched, MPI_STATUS_IGNORE);
    MPI_Mrecv(in.data(), 4096, MPI_INT, &matched, MPI_STATUS_IGNORE);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

// A message is always under way, on a copy of the world that has the same tag in use.
void overlapping_ring() {
  static MPI_Comm copy = MPI_COMM_NULL;
  static int round = 0;
  if (round == 0) MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&in[2048], 2048, MPI_INT, neighbour(-1), 0, copy, &request);
  // So the run outlasts the start of a window on any machine.
  if (round == 150) std::this_thread::sleep_for(std::chrono::seconds(2));
  const int count = 1 + ++round % 7;
  MPI_Sendrecv(out.data(), count, MPI_INT, neighbour(1), 0, in.data(), 8, MPI_INT, neighbour(-1), 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Ssend(out.data(), 100 + count, MPI_INT, neighbour(1), 0, copy);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::map<std::string, void (*)()> kinds{{"collectives", collectives},
                                                {"wildcards", wildcards},
                                                {"overlapping_ring", overlapping_ring}};
  for (int repeat = std::stoi(argv[2]); repeat > 0; --repeat) kinds.at(argv[1])();
  MPI_Finalize();
}
