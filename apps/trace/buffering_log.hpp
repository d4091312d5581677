#pragma once

#include "recorder.hpp"

namespace trace {

// The standard-mode blocking sends that UCX buffers by default and a lowered threshold would not,
// and the order of the first of them among the receives that could take such a message. Leaving out
// a send, or adding a receive, can only hide a deadlock. Callers hold the recorder's lock.
class BufferingLog {
 public:
  // As a peer: any rank, or one that is not known.
  static constexpr int anyone = -1;

  void start(int world_size);
  // Peers are ranks of MPI_COMM_WORLD, or negative.
  void sent(int peer, Bytes bytes);
  void posted(int peer, Bytes room = lowest_threshold) {
    if (room >= lowest_threshold) log(" r ", peer < 0 ? anyone : peer);
  }
  std::string text() const;

 private:
  static constexpr Bytes lowest_threshold = 8 << 10;
  static constexpr Bytes default_threshold = 256 << 10;

  void log(const char* kind, int peer);

  // Within the node and beyond it; zero without any.
  std::array<Bytes, 2> smallest_{};
  int steps_left_ = 0;
  std::string steps_;
};

inline BufferingLog& buffering_log = *new BufferingLog;

}  // namespace trace
