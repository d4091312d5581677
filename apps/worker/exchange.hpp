#pragma once

#include <vector>

#include "operation.hpp"

// Point-to-point traffic in which all ranks are active at once.
namespace worker {

// A round trip in every pair. The name is "send" or "isend", and then where the partner is: "_near"
// on the next core, "_far" in the other half of the node, or "_inter" in the other half of the job.
class Pairs : public Operation {
 public:
  Pairs(const std::string& name, std::int64_t bytes, MPI_Comm comm, int ranks_per_node);

  void run(MPI_Comm comm) const override;

 private:
  bool is_right() const override;

  bool blocking_;
  // MPI_PROC_NULL for a rank that is left over.
  int partner_;
};

// The partners of Pairs send to each other at once, one a little less than the size and the other a
// little more. At a threshold, one message is then eager and the other waits for a handshake.
class UnevenExchange : public Operation {
 public:
  UnevenExchange(const std::string& name, std::int64_t bytes, MPI_Comm comm, int ranks_per_node);

  void run(MPI_Comm comm) const override;

 private:
  bool is_right() const override;

  int partner_;
  int smaller_;
};

// Each rank exchanges a message with its neighbours on a periodic grid of three dimensions.
class Halo : public Operation {
 public:
  Halo(std::int64_t bytes, MPI_Comm comm);

  void run(MPI_Comm comm) const override;

 private:
  bool is_right() const override;

  std::vector<int> neighbours_;
};

}  // namespace worker
