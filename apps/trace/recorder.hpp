#pragma once

#include <mpi.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

namespace trace {

using Bytes = std::int64_t;

inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Multiplying by it spreads any number over the high bits.
inline constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;

struct Tally {
  std::int64_t calls = 0;
  Bytes bytes = 0;
  double seconds = 0;
  // The part of that which went into polls that found nothing.
  double polling = 0;
};

// Ranges are 0, 1, 2-3, 4-7 bytes and so on.
inline int range_of(Bytes bytes) { return bytes <= 0 ? 0 : 64 - __builtin_clzll(bytes); }

// The ranks that a communicator addresses. Communicators with the same ranks share one.
struct Group {
  // The same on every rank.
  std::uint64_t id = 0;
  std::vector<int> world_ranks;
  // This process's place in it; negative in the remote group of an intercommunicator.
  int own_rank = -1;

  int size() const { return static_cast<int>(world_ranks.size()); }
  // Negative for MPI_PROC_NULL and for a process outside MPI_COMM_WORLD.
  int world_rank(int rank) const { return rank >= 0 && rank < size() ? world_ranks[rank] : -1; }
};

// Where a message lies in memory. Without an address, its datatype has gaps.
struct Region {
  const char* address = nullptr;
  Bytes bytes = 0;
};
Region region_of(const void* buffer, int count, MPI_Datatype type);
Bytes bytes_of(std::int64_t count, MPI_Datatype type);

// The totals of this process. Every table has a limit, and what does not fit still counts as time
// in MPI.
class Recorder {
 public:
  void start();
  bool is_on() const { return on_; }
  double started() const { return started_; }
  bool is_threaded() const { return threaded_; }
  bool is_remote(int world_rank) const { return world_rank < 0 || !on_this_node_[world_rank]; }
  // What timing adds to a time.
  double clock_seconds() const { return clock_seconds_; }
  void stop() { on_ = false; }

  // Held around the bookkeeping and never around the application's call.
  std::unique_lock<std::mutex> lock() {
    return threaded_ ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>();
  }

  // Null beyond the limit.
  const Group* group_of(MPI_Comm comm);
  void forget(MPI_Comm comm);

  // `name` is a literal. Null beyond the limit.
  Tally* collective(const char* name, bool blocking, const Group& group, Bytes bytes);
  Tally& messages(int world_rank, bool blocking, Bytes bytes) {
    return messages_[is_remote(world_rank)][blocking][range_of(bytes)];
  }
  // A receiver cannot tell how a message was sent.
  void add_receiving(int world_rank, Bytes bytes, double seconds, double polling) {
    Tally& tally = receiving_[is_remote(world_rank)][range_of(bytes)];
    tally.seconds += seconds;
    tally.polling += polling;
  }
  // `name` is a literal.
  Tally& other_call(const char* name) { return other_calls_[name]; }
  void add_time(double seconds) { mpi_seconds_ += seconds; }
  void note_non_commutative() { non_commutative_ = true; }
  void note_shifted_reduction() { shifted_reduction_ = true; }
  void note_null_type() { null_type_ = true; }

  std::string text() const;

 private:
  const Group* find_group(MPI_Comm comm);

  bool on_ = false;
  bool threaded_ = false;
  std::mutex mutex_;
  int rank_ = 0;
  std::vector<bool> on_this_node_;
  double started_ = 0;
  double clock_seconds_ = 0;
  double mpi_seconds_ = 0;
  bool non_commutative_ = false;
  bool shifted_reduction_ = false;
  bool null_type_ = false;
  std::string loaded_stack_;
  std::map<std::uint64_t, Group> groups_;
  size_t group_members_ = 0;
  std::unordered_map<MPI_Comm, const Group*> communicators_;
  std::pair<MPI_Comm, const Group*> last_used_{};
  std::map<std::tuple<std::uint64_t, int, const char*, bool>, Tally> collectives_;
  std::array<std::array<std::array<Tally, 64>, 2>, 2> messages_{};
  std::array<std::array<Tally, 64>, 2> receiving_{};
  std::map<const char*, Tally> other_calls_;
};

// Never destroyed, because programs call MPI_Finalize from their own destructors.
inline Recorder& recorder = *new Recorder;

struct ThreadState {
  // Open MPI calls some of its own entry points.
  bool inside_mpi;
  const void* fortran_caller;
  unsigned polls_to_skip;
  unsigned poll_gap;
  unsigned poll_random;
  std::uint64_t timed_polls;
  // Spent on polls that found nothing; the next request to complete is what they waited for.
  double polled_seconds;
  // Since the thread's last call in the call log.
  std::int64_t polls;
  // Of its latest call. A poll counts from when it has found something, and takes no time.
  double call_start;
  double call_seconds;
  bool call_is_poll;
};
inline thread_local ThreadState this_thread __attribute__((tls_model("initial-exec")));

inline bool is_recorded() { return recorder.is_on() && !this_thread.inside_mpi; }

struct Timed {
  int result;
  double seconds;
};

template <typename Call>
Timed timed(const Call& call) {
  this_thread.inside_mpi = true;
  const double start = now();
  const int result = call();
  const double seconds = now() - start;
  this_thread.inside_mpi = false;
  this_thread.call_start = start;
  this_thread.call_seconds = seconds;
  this_thread.call_is_poll = false;
  return {result, seconds};
}

}  // namespace trace
