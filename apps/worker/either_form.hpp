#pragma once

#include <mpi.h>

#include <functional>
#include <string>

namespace worker {

// Whether a collective is called in its blocking form, or started and then waited for.
struct Form {
  bool nonblocking = false;
  // What to do between starting it and waiting for it.
  std::function<void()> meanwhile = {};

  // No blocking collective's name begins with an i.
  static Form of(const std::string& collective) { return {collective[0] == 'i'}; }
  std::string blocking_name(const std::string& collective) const {
    return collective.substr(nonblocking ? 1 : 0);
  }

  template <typename Blocking, typename Immediate, typename... Arguments>
  void call(Blocking blocking, Immediate immediate, Arguments... arguments) const {
    if (!nonblocking) {
      blocking(arguments...);
      return;
    }
    MPI_Request request = MPI_REQUEST_NULL;
    immediate(arguments..., &request);
    if (meanwhile) meanwhile();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
};

}  // namespace worker
