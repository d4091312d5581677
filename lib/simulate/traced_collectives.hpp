#pragma once

#include "replay/call_trace.hpp"
#include "simulate/counterpart.hpp"

// A trace's collectives as the messages that its ranks send.
namespace hatmpi {

struct TracedCall {
  // Its size is the one that a rule is looked up by.
  Cell cell;
  int communicator = 0;
  // By the rank in the communicator.
  std::vector<const Step*> steps = {};

  bool is_nonblocking() const { return steps[0]->nonblocking; }
};

// Whether the messages are Open MPI's own for that choice, and not those of a similar algorithm.
bool is_simulated_as_it_runs(const TracedCall& call, const Choice& choice);

class TracedCollectives {
 public:
  // It refers to the trace. `nodes` has each rank's.
  TracedCollectives(const CallTrace& trace, std::vector<int> nodes, int replaced_finding);

  struct Part {
    size_t call;
    // The rank in its communicator.
    int member;
  };
  const std::vector<TracedCall>& calls() const { return calls_; }
  // In the order of the rank's steps.
  const std::vector<Part>& parts_of(int rank) const { return parts_[rank]; }
  // It has one rank's instructions, whose peers are ranks of the job.
  Schedule schedule_of(const Part& part, const Choice& choice) const;

 private:
  const CallTrace& trace_;
  std::vector<int> nodes_;
  std::vector<TracedCall> calls_;
  std::vector<std::vector<Part>> parts_;
};

}  // namespace hatmpi
