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

  void run(MPI_Comm comm) const { kind_.call(*this, comm); }
  // Runs once on a spoiled receive buffer, and checks this rank's result.
  bool gives_right_result(MPI_Comm comm);

 private:
  // What a rank sends, and how much it receives.
  enum class Data { floats, one_block, one_block_from_each, one_block_to_and_from_each };
  struct Kind {
    Data data;
    void (*call)(const Operation& op, MPI_Comm comm);
    bool (*is_right)(const Operation& op);
  };

  static const Kind& kind_of(const std::string& collective);
  void ping_pong(MPI_Comm comm, bool blocking) const;
  bool sums_are_right(size_t first, size_t count) const;
  bool block_is_right(int block, int from, int to) const;
  bool blocks_are_right(int to) const;
  void fill_block(char* buffer, int block, int from, int to) const;

  const Kind& kind_;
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
