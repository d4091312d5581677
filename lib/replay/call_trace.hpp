#pragma once

#include <limits>
#include <set>
#include <tuple>

#include "workload/logged_call.hpp"
#include "workload/profile.hpp"

// A window of a program's run, as calls that can be made again. Every message has its receive,
// every collective has all its ranks, and nothing relies on a send being buffered.
namespace hatmpi {

// MPI counts in ints.
inline constexpr Bytes largest_replayed_block = std::numeric_limits<int>::max();

// Each costs a check of the whole trace, and its own replays.
inline constexpr int most_replaced_findings = 8;

struct Step {
  enum class Kind : char { compute, send, ssend, receive, wait, collective };

  // The rank is busy for this long before the call, and polls this often meanwhile.
  Nanoseconds gap = 0;
  std::int64_t polls = 0;
  Kind kind{};
  Collective collective{};
  // What no later step waits for is completed at the end.
  bool nonblocking = false;
  bool in_place = false;
  bool non_commutative = false;
  // A message's other rank, a collective's root, or the number of the step that is waited for.
  int peer = 0;
  // A message's tag, or a collective's communicator.
  int channel = 0;
  // As OSU prints it. Where the ranks' blocks can differ, this rank's own.
  Bytes bytes = 0;
  // What it receives from each rank in Alltoallv or Alltoallw.
  std::vector<Bytes> blocks = {};
  // The profile's finding, counted from 1, whose hand-written collective it is a part of.
  int finding = 0;
  // It is the call that would stand for that one.
  bool is_replacement = false;

  // In a replay with that finding replaced, or none. Otherwise only its gap is left.
  bool is_made(int replaced = 0) const {
    return kind != Kind::compute && (finding == 0 || (finding == replaced) == is_replacement);
  }

  bool is_send() const { return kind == Kind::send || kind == Kind::ssend; }
  bool is_message() const { return is_send() || kind == Kind::receive; }
  bool operator==(const Step&) const = default;
};
constexpr auto spellings(Step::Kind) {
  return std::array{"compute", "send", "ssend", "receive", "wait", "collective"};
}

// Whether two ranks' steps can be parts of one call on a communicator of that many ranks.
bool are_one_collective(const Step& a, const Step& b, size_t ranks);

struct CallTrace {
  // Of the whole run.
  Profile profile;
  // From MPI_Init.
  Nanoseconds start = 0;
  // From there until the last rank's last step had ended.
  Nanoseconds length = 0;
  // The time of the calls that only became gaps, as a mean over the ranks.
  std::map<std::string, Nanoseconds> not_replayed = {};
  // By rank, counted from 0.
  std::vector<int> nodes = {};
  std::vector<std::vector<int>> communicators = {};
  std::vector<std::vector<Step>> steps = {};

  double seconds() const { return 1e-9 * static_cast<double>(length); }
  // As many ranks on each node as the fullest had.
  Layout layout() const;
  size_t calls() const;
  // The findings that a replay can replace.
  std::set<int> replaceable() const;
};

}  // namespace hatmpi
