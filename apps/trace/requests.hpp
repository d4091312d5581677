#pragma once

#include "recorder.hpp"

namespace trace {

// What a request in flight stands for: a receive when it has a group, else the row that gets the
// time spent waiting for it.
struct Pending {
  MPI_Request request = nullptr;
  Tally* tally = nullptr;
  const Group* group = nullptr;
  const char* address = nullptr;
  // The call log's key.
  std::int64_t communicator = 0;
};

// Callers hold the recorder's lock. With too many in flight, the oldest are forgotten.
void remember(const Pending& pending);

// Books a receive that has completed.
void note_receive(const Pending& receive, const MPI_Status& status, bool blocking, double seconds,
                  double polling = 0);

// A message that a probe has matched is received without naming its communicator.
void remember_probed(MPI_Message message, MPI_Comm comm);

}  // namespace trace
