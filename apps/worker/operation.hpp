#pragma once

#include <mpi.h>

#include <cstdint>
#include <string>
#include <vector>

namespace worker {

// One collective call at one size, with data whose right result is known. Like OSU, reductions sum
// floats and the rest move bytes, and the root is rank 0. "send" and "isend" are a round trip
// between two ranks.
class Operation {
 public:
  Operation(const std::string& collective, std::int64_t bytes, MPI_Comm comm);

  void run(MPI_Comm comm);
  // Runs once on a spoiled receive buffer, and checks this rank's result.
  bool gives_right_result(MPI_Comm comm);

 private:
  enum class Kind {
    allreduce,
    alltoall,
    bcast,
    reduce,
    allgather,
    reduce_scatter,
    barrier,
    send,
    isend
  };
  void ping_pong(MPI_Comm comm);
  bool sums_are_right(size_t first, size_t count) const;
  bool block_is_right(int block, int from, int to) const;
  void fill_block(char* buffer, int block, int from, int to) const;

  Kind kind_;
  int rank_;
  int ranks_;
  int bytes_;
  int floats_;
  std::vector<int> shares_;
  char* send_ = nullptr;
  char* receive_ = nullptr;
  size_t receive_bytes_ = 0;
};

}  // namespace worker
