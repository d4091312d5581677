#pragma once

#include <functional>

#include "replay_steps.hpp"

namespace worker {

// The steps of a part as MPI calls, prepared so that making one costs little else. All calls share
// two buffers of zeros.
class ReplayCalls {
 public:
  explicit ReplayCalls(ReplayPart& part);
  ReplayCalls(const ReplayCalls&) = delete;
  ReplayCalls& operator=(const ReplayCalls&) = delete;

  void make(size_t step) { calls_[step](); }
  // Those that no step has waited for.
  void complete_the_rest();

 private:
  using Call = std::function<void()>;

  template <typename Blocking, typename Immediate, typename... Arguments>
  Call prepared(Blocking blocking, Immediate immediate, Arguments... arguments);
  Call prepare(ReplayStep& step);
  Call prepare_reduction(ReplayStep& step, MPI_Comm comm);
  Call prepare_movement(const ReplayStep& step, MPI_Comm comm);

  const ReplayPart& part_;
  std::vector<char> out_;
  std::vector<char> in_;
  std::vector<MPI_Datatype> byte_types_;
  MPI_Op non_commutative_ = MPI_OP_NULL;
  std::vector<MPI_Request> requests_;
  std::vector<Call> calls_;
};

}  // namespace worker
