#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "openmpi/collectives.hpp"
#include "support/units.hpp"

// What apps/trace/call_log.cpp writes for one rank.
namespace hatmpi {

using Nanoseconds = std::int64_t;
using GroupId = std::uint64_t;

// One line. A call such as MPI_Waitall has several, all with its start and duration.
struct LoggedCall {
  // A nonblocking receive has two lines: `post`, and `receive` in place of the wait for it.
  enum class Kind : char { send, ssend, bsend, post, receive, wait, collective, probe, other };

  Kind kind{};
  Collective collective{};
  // From the start of the window.
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  // Those that failed since the line before.
  std::int64_t polls = 0;
  bool is_poll = false;
  // Zero in a blocking call. Handles are used again, and sends that finish at once share one.
  std::int64_t request = 0;
  std::int64_t communicator = 0;
  // How many came before it since the start of the run: collectives on its communicator, or
  // messages in its lane.
  std::int64_t ordinal = 0;
  Bytes bytes = 0;
  // A rank of the world, or a collective's root.
  int peer = 0;
  int tag = 0;
  int lane = 0;
  // Of a send: an index into JobRecord::sites, or negative; and how many that had made before.
  std::int64_t site = -1;
  std::int64_t ordinal_at_site = 0;
  GroupId group = 0;
  bool in_place = false;
  bool non_commutative = false;
  // What it received from each rank in Alltoallv or Alltoallw.
  std::vector<Bytes> blocks = {};
  // Of another call, in lower case.
  std::string name = {};

  bool is_send() const { return kind <= Kind::bsend; }
  Nanoseconds end() const { return start + duration; }
};

struct LoggedWindow {
  // From MPI_Init.
  Nanoseconds start = 0;
  Nanoseconds length = 0;
  // What a poll that finds nothing takes.
  Nanoseconds poll = 0;
  std::vector<LoggedCall> calls = {};
  bool is_whole_run = false;
};

// The words after "call". Nothing when they are damaged. Its site counts among the rank's own.
std::optional<LoggedCall> parse_logged_call(std::string_view words, int world_ranks);

}  // namespace hatmpi
