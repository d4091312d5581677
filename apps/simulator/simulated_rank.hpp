#pragma once

#include <smpi/smpi.h>

#include <functional>

#include "cluster.hpp"

namespace hatmpi {

// SMPI runs all ranks in this one process, so they share this.
class SimulatedJob {
 public:
  // `nodes` has each rank's.
  SimulatedJob(const Platform& its_platform, std::vector<int> its_nodes);

  // Builds the cluster, and returns when every rank has.
  void run(simgrid::s4u::Engine& engine, const std::function<void(int rank)>& rank_main);
  // SMPI folds it onto a few pages, and copies nothing to or from it.
  void* buffer_for(Bytes bytes);

  const Platform& platform;
  const std::vector<int> nodes;
  Conditions conditions;

 private:
  void* buffer_ = nullptr;
  Bytes buffer_bytes_ = 0;
};

// One rank's instructions for one call, and how far they have got.
struct Task {
  std::vector<Instruction> instructions;
  int tag = 0;
  double crowding = 1;
  bool is_synchronous = false;
  // Microseconds of work that are due before the next message.
  double busy = 0;

  size_t next = 0;
  std::vector<MPI_Request> requests = {};
  double receiving = 0;
};

class SimulatedRank {
 public:
  SimulatedRank(SimulatedJob& job, int rank) : job_(job), node_(job.nodes[rank]) {}

  // Up to its first wait. As in Open MPI, it goes on whenever this rank waits for anything.
  void start(Task& task);
  void finish(Task& task);

 private:
  void advance(Task& task);
  void post(Task& task, const Instruction& instruction);
  void spend(Task& task) const;
  void wait_for_any(Task& awaited);

  SimulatedJob& job_;
  int node_;
  // Those that have more to do after the wait that they are at.
  std::vector<Task*> under_way_;
};

}  // namespace hatmpi
