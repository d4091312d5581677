#pragma once

#include "workload/dataflow.hpp"

namespace hatmpi {

// Every rank's record holds at least this many calls of a pattern.
inline constexpr size_t calls_in_every_record = 3;

struct Recognised {
  Collective pattern{};
  bool proven = true;
  // The mean size of a rank's block, and whether all blocks of one call have the same size.
  Bytes bytes = 0;
  bool uniform = true;
  // For the ranks that start calls: how many messages each sends from one call to the next. Zero
  // when it started only one.
  std::map<int, int> messages_per_call;
};

// The collective among `members`, ascending, that moves data as the flow does, call after call.
std::optional<Recognised> recognise(const Dataflow& flow, const std::vector<int>& members);

}  // namespace hatmpi
