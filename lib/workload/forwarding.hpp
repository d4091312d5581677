#pragma once

#include "workload/job_record.hpp"

namespace hatmpi {

// An earlier message whose data a send passes on unchanged.
struct Source {
  // An index into JobRecord::sends.
  int send = 0;
  // Where that message starts, counted from the start of this one; may be negative.
  Bytes offset = 0;
  // Every byte was compared, and they are not all zero.
  bool proven = false;
};

// Indexed like JobRecord::sends.
struct Forwarding {
  std::vector<std::vector<Source>> sources;
  // Receives that it may pass on, and that their sender's record does not hold.
  std::vector<std::vector<Payload>> lost_sources;
  // Every send, after its sources and after its rank's earlier sends.
  std::vector<int> causal_order;
};

Forwarding find_forwarding(const JobRecord& trace);

}  // namespace hatmpi
