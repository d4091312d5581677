#pragma once

#include <map>
#include <string>
#include <vector>

#include "dataset/dataset.hpp"
#include "openmpi/assumptions.hpp"
#include "openmpi/cell.hpp"

// Where one run of an application spent its time. Every `seconds` is a mean over all ranks of the
// job, so rows add up to at most `mpi_seconds`.
namespace hatmpi {

// Where a communicator's ranks lie in the job. Rows and columns are those of a process grid.
enum class ShapeKind { world, node, one_per_node, row, column, irregular };
constexpr auto spellings(ShapeKind) {
  return std::array{"world", "node", "one_per_node", "row", "column", "irregular"};
}

// The calls whose size lies in one range: 0, 1, 2-3, 4-7 bytes and so on.
struct Usage {
  Bytes min_bytes = 0;
  Bytes max_bytes = 0;
  std::int64_t calls = 0;
  // The sum of the calls' sizes.
  Bytes bytes = 0;
  double seconds = 0;
  // The part of that which went into polling, or into waiting for ranks that came later.
  double waiting_seconds = 0;

  Bytes mean_bytes() const {
    return calls > 0 ? std::clamp(bytes / calls, min_bytes, max_bytes) : min_bytes;
  }
};

// A call counts once, however many ranks take part. Sizes are those that OSU prints.
struct CollectiveUsage {
  Collective collective{};
  Shape shape;
  ShapeKind kind{};
  Usage usage;

  Cell cell() const { return {collective, shape, usage.mean_bytes()}; }
};

// Calls and bytes are the sends of all ranks. Seconds include receiving them and waiting for them.
struct MessageUsage {
  Path path{};
  // Blocking or nonblocking.
  Send send{};
  Usage usage;
};

// A neighbour collective or a one-sided call. Calls are those of all ranks.
struct OtherUsage {
  // In lower case and without "MPI_".
  std::string call;
  std::int64_t calls = 0;
  double seconds = 0;
};

// One group of ranks that runs a pattern, from call sites that do nothing else.
struct Occurrence {
  // Ascending.
  std::vector<int> members;
  // An index into those.
  int root = 0;
  // By an index into JobRecord::sites.
  std::map<int, std::int64_t> sends_per_call = {};
  // A rank's block, as a share of all that one call sends.
  double block_share = 0;
};

// A collective that the program builds from point-to-point messages.
struct Finding {
  Collective pattern{};
  // "direct", "ring" or "tree".
  std::string route;
  // The record cannot prove that the data is the same wherever the pattern needs it to be.
  bool candidate = false;
  Strings call_sites;
  std::string replacement;
  // Of each group of ranks that shows the pattern.
  int ranks = 0;
  ShapeKind kind{};
  Bytes bytes = 0;
  std::int64_t calls = 0;
  double seconds = 0;
  double estimated_saving_seconds = 0;
  // They refer to the job's record, so no file keeps them.
  std::vector<Occurrence> occurrences = {};
};

// Whether a run was seen to meet an assumption.
enum class Met { yes, no, unknown };
constexpr auto spellings(Met) { return std::array{"yes", "no", "unknown"}; }

inline std::map<Assumption, Met> all_unknown() {
  std::map<Assumption, Met> answers;
  for (const Assumption assumption : all_assumptions) answers[assumption] = Met::unknown;
  // Only a run under the bundle can show this one.
  answers.erase(Assumption::no_workaround);
  return answers;
}

// As two idle ranks found it at the end of the run.
struct Link {
  double latency_seconds = 0;
  double bytes_per_second = 0;
};

struct StackVersions {
  Text openmpi;
  Text ucx;
};

struct Profile {
  Strings command;
  Shape world;
  // From MPI_Init to MPI_Finalize.
  double wall_seconds = 0;
  double mpi_seconds = 0;
  // Whether any reduction used a non-commutative operation.
  bool non_commutative = false;
  std::vector<CollectiveUsage> collectives;
  std::vector<CollectiveUsage> nonblocking_collectives;
  std::vector<MessageUsage> point_to_point;
  std::vector<Finding> findings;
  std::vector<OtherUsage> other_calls;
  // What carried the messages. Profiles of the first release do not say.
  Text pml;
  // What rank 0 loaded. Profiles of earlier releases do not say.
  StackVersions loaded;
  // Has every assumption.
  std::map<Assumption, Met> assumptions = all_unknown();
  // Profiles of earlier releases have none.
  std::map<Path, Link> links;

  double mpi_share() const { return wall_seconds > 0 ? mpi_seconds / wall_seconds : 0; }
};

}  // namespace hatmpi
