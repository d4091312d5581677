#pragma once

#include "message_log.hpp"
#include "recorder.hpp"

namespace trace {

// What tells a message from others between the same two ranks.
struct Envelope {
  std::int64_t communicator = 0;
  // A rank of MPI_COMM_WORLD.
  int peer = 0;
  int tag = 0;
  // Of a send.
  SendOrigin origin = {};
};

// What a replay needs of a collective, besides its name and size.
struct CollectiveForm {
  int root = 0;
  bool in_place = false;
  bool non_commutative = false;
  // What this rank receives from each, where that differs.
  std::vector<Bytes> blocks = {};
};

// Every call of this rank in one window of the run, from which hatmpi makes a trace. Ranks do not
// talk to agree on the window, so messages and collectives are counted from the start of the run,
// and hatmpi pairs them by those counts. Callers hold the recorder's lock.
class CallLog {
 public:
  // Without a window in the environment, it stays off.
  void start(int world_size);
  bool is_on() const { return window_seconds_ > 0; }
  // Whether the thread's latest call lies in a window.
  bool is_open();

  // The same on all its ranks, and another for each copy.
  std::int64_t key_of(MPI_Comm comm) { return is_on() ? state_of(comm).key : 0; }
  void created(MPI_Comm comm);
  void forget(MPI_Comm comm) { communicators_.erase(comm); }

  // Names are literals. A blocking call has a null request.
  void sent(const char* name, const Envelope& envelope, Bytes bytes, MPI_Request request);
  void posted(MPI_Request request);
  void received(const Envelope& envelope, Bytes bytes, MPI_Request request);
  void waited(MPI_Request request);
  void collective(const char* name, MPI_Comm comm, const Group& group, Bytes bytes,
                  const CollectiveForm& form, MPI_Request request);
  void other(const char* name);
  void add_failed_polls(double seconds) { polled_seconds_ += seconds; }

  // The latest window that a run of that length has completed.
  std::string text(double run_seconds) const;

 private:
  struct Communicator {
    std::int64_t key = 0;
    std::int64_t collectives = 0;
  };
  struct Window {
    int number = -1;
    // Where its room ran out.
    double full_at = -1;
    std::string lines;
  };
  // Tags have no bound, so the messages of a pair are counted in this many lanes.
  static constexpr int lanes = 32;
  using Counts = std::array<std::uint32_t, lanes>;

  Communicator& state_of(MPI_Comm comm);
  double start_of(int window) const;
  void add_message(const char* name, const Envelope& envelope, Bytes bytes, MPI_Request request,
                   std::vector<Counts>& counts);
  void add(const char* name, MPI_Request request, std::initializer_list<std::int64_t> fields = {},
           const std::vector<Bytes>& more = {});

  double window_seconds_ = 0;
  // Negative when it was left to us.
  double wanted_start_ = -1;
  size_t room_ = 0;
  int current_ = 0;
  double next_start_ = 0;
  double current_start_ = 0;
  // The current one, and the one before it.
  std::array<Window, 2> windows_;
  std::vector<Counts> sent_;
  std::vector<Counts> received_;
  std::unordered_map<MPI_Comm, Communicator> communicators_;
  std::unordered_map<std::uint64_t, std::uint64_t> copies_by_group_;
  std::int64_t failed_polls_ = 0;
  double polled_seconds_ = 0;
};

inline CallLog& call_log = *new CallLog;

}  // namespace trace
