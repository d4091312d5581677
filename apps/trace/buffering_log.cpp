#include "buffering_log.hpp"

#include <algorithm>

namespace trace {
namespace {

constexpr int max_steps_per_rank = 4096;
constexpr int max_steps_per_job = 1 << 22;

}  // namespace

void BufferingLog::start(int world_size) {
  // While one thread waits in a send, another can post a receive, so their order proves nothing.
  if (recorder.is_threaded()) return;
  steps_left_ = std::min(max_steps_per_rank, max_steps_per_job / world_size);
}

void BufferingLog::sent(int peer, Bytes bytes) {
  if (bytes < lowest_threshold || bytes >= default_threshold) return;
  Bytes& smallest = smallest_[recorder.is_remote(peer)];
  if (smallest == 0 || bytes < smallest) smallest = bytes;
  if (peer >= 0) log(" s ", peer);
}

void BufferingLog::log(const char* kind, int peer) {
  if (steps_left_ == 0) return;
  --steps_left_;
  steps_ += kind + std::to_string(peer);
}

std::string BufferingLog::text() const {
  return "buffering " + std::to_string(smallest_[0]) + ' ' + std::to_string(smallest_[1]) + steps_ +
         '\n';
}

}  // namespace trace
