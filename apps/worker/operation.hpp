#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <string>

namespace worker {

// Something to time, at one size, with data whose right result is known. All operations share their
// buffers, so only the latest may be used.
class Operation {
 public:
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  virtual ~Operation() = default;

  virtual void run(MPI_Comm comm) const = 0;
  // Runs once on a spoiled receive buffer, and checks this rank's result.
  bool gives_right_result(MPI_Comm comm);

 protected:
  Operation(std::int64_t bytes, MPI_Comm comm);

  virtual bool is_right() const = 0;
  // A block is `bytes_` long.
  void reserve(int blocks_to_send, int blocks_to_receive);
  void fill_block(int block, int from, int to);
  // Its first `length` bytes.
  bool block_is_right(int block, int from, int to, int length) const;
  bool block_is_right(int block, int from, int to) const {
    return block_is_right(block, from, to, bytes_);
  }

  int rank_;
  int ranks_;
  int bytes_;
  char* send_ = nullptr;
  char* receive_ = nullptr;

 private:
  size_t receive_bytes_ = 0;
};

// A collective, one of the exchanges in exchange.hpp, or "new_communicator". Ranks are numbered
// node by node.
std::unique_ptr<Operation> make_operation(const std::string& name, std::int64_t bytes,
                                          MPI_Comm comm, int ranks_per_node);

}  // namespace worker
