#pragma once

#include "transfer/schedule.hpp"

// Trees of ranks, and data that goes down or up them.
namespace hatmpi {

struct TreeLinks {
  // Negative at the root.
  int parent = -1;
  std::vector<int> children;
};

TreeLinks flat_links(int rank, int size);
TreeLinks chain_links(int rank, int size, int chains);
// A rank's children lie one and two level widths after it.
TreeLinks binary_links(int rank, int size);
// The nearest ranks are reached first.
TreeLinks binomial_links(int rank, int size);
// Every subtree is a range of ranks. The largest subtree comes first.
TreeLinks knomial_links(int rank, int size, int radix);
// The last rank of a range is the parent of its two halves.
TreeLinks in_order_links(int rank, int size);
// The sizes of the segments to write.
std::vector<Bytes> cut_into_segments(ScheduleBuilder& out, Bytes count, Bytes segment_bytes);
// One segment leaves while the next arrives.
void pass_down(ScheduleBuilder& out, const TreeLinks& links, const std::vector<Bytes>& segments);
void reduce_up(ScheduleBuilder& out, const TreeLinks& links, const std::vector<Bytes>& segments);

}  // namespace hatmpi
