#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "job.hpp"

// One rank's part of a trace, which hatmpi has checked. lib/replay/call_trace.hpp explains it.
namespace worker {

// Of a collective whose blocks differ, by rank.
struct Extents {
  std::vector<int> counts;
  std::vector<int> offsets;
};

struct ReplayStep {
  std::string name;
  bool nonblocking = false;
  bool in_place = false;
  bool non_commutative = false;
  std::int64_t gap = 0;
  std::int64_t polls = 0;
  int peer = 0;
  int channel = 0;
  int bytes = 0;
  // What this rank receives from each in Alltoallv or Alltoallw.
  Extents own;
  // What each receives from this rank there, and otherwise each rank's own block.
  Extents others;
};

struct ReplayPart {
  // The traced ranks in their order. Null on a rank that is left over.
  MPI_Comm job = MPI_COMM_NULL;
  bool starts_with_the_run = true;
  // Null where this rank is no member.
  std::vector<MPI_Comm> communicators;
  std::vector<ReplayStep> steps;
};

// Rank 0 reads the file, and hands each rank its part.
ReplayPart load_part(const std::string& path, const Placement& placement);

}  // namespace worker
