#pragma once

#include <mpi.h>

#include <array>
#include <string>
#include <vector>

// Where the ranks are, and the worker's own communication. That avoids blocking collectives, whose
// algorithms are what is under test, and Iallgather, which connects all pairs of ranks.
namespace worker {

struct Placement {
  int nodes = 0;
  int node = 0;
  int local_rank = 0;
  // Zero when the nodes differ, or ranks are not numbered node by node.
  int ranks_per_node = 0;
  // The "nodes" are containers on one machine.
  bool shares_kernel = false;

  // Whether a rank is in the communicator that takes `per_node` ranks of each node, up to `ranks`.
  // They are spread over the node, as the ranks of a job with that many would be.
  bool takes_part(int rank, int ranks, int per_node) const {
    const int stride = ranks_per_node > per_node ? ranks_per_node / per_node : 1;
    const int local = rank % ranks_per_node;
    return local % stride == 0 && local / stride < per_node &&
           rank / ranks_per_node * per_node + local / stride < ranks;
  }
};

int rank_in(MPI_Comm comm);
int size_of(MPI_Comm comm);
inline int world_rank() { return rank_in(MPI_COMM_WORLD); }

// Also spreads the ranks of "nodes" that share one kernel, as containers do, over its cores.
Placement find_placement();
// Binds this rank to one of the cores that it may use, counting round and round.
void take_own_core(int index);

// Sleeps between polls once the wait grows long, to leave the cores to ranks being timed.
void wait_quietly(MPI_Request& request);
void synchronise(MPI_Comm comm);
void reduce_max(std::vector<double>& values, MPI_Comm comm);
double reduce_max(double value, MPI_Comm comm);

struct Finding {
  std::array<char, 64> what;
  // Of the first rank that found it.
  std::array<char, 128> host;
};
// On rank 0, the first few texts that differ, in the order of the ranks. Empty ones do not count.
std::vector<Finding> gather_distinct(const std::string& what);
// On rank 0, every rank's text, in their order.
std::string gather_text(std::string text);
// The same on every rank for the same bytes, and small enough to be exact in a double.
double fingerprint(const std::string& text);

}  // namespace worker
