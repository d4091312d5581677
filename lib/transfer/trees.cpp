#include "transfer/trees.hpp"

#include <algorithm>

namespace hatmpi {

TreeLinks flat_links(int rank, int size) {
  TreeLinks links{rank == 0 ? -1 : 0};
  for (int child = 1; rank == 0 && child < size; ++child) links.children.push_back(child);
  return links;
}

TreeLinks chain_links(int rank, int size, int chains) {
  chains = std::min(chains, size - 1);
  TreeLinks links;
  for (int chain = 0, head = 1; chain < chains; ++chain) {
    const int end = head + static_cast<int>(share_of(size - 1, chains, chain));
    if (rank == 0) links.children.push_back(head);
    if (rank >= head && rank < end) links.parent = rank == head ? 0 : rank - 1;
    if (rank >= head && rank + 1 < end) links.children.push_back(rank + 1);
    head = end;
  }
  return links;
}

TreeLinks binary_links(int rank, int size) {
  const int width = power_of_two_at_most(rank + 1);
  TreeLinks links;
  if (rank > 0) links.parent = rank - (rank - width / 2 < width - 1 ? width / 2 : width);
  for (const int child : {rank + width, rank + 2 * width}) {
    if (child < size) links.children.push_back(child);
  }
  return links;
}

TreeLinks binomial_links(int rank, int size) {
  TreeLinks links{rank == 0 ? -1 : rank - power_of_two_at_most(rank)};
  for (int mask = std::max(2 * power_of_two_at_most(rank), 1); rank + mask < size; mask *= 2) {
    links.children.push_back(rank + mask);
  }
  return links;
}

TreeLinks knomial_links(int rank, int size, int radix) {
  TreeLinks links;
  int span = 1;
  while (span < size && rank % (span * radix) == 0) span *= radix;
  if (rank > 0) links.parent = rank - rank % (span * radix);
  for (span /= radix; span > 0; span /= radix) {
    for (int child = rank + span; child < std::min(size, rank + radix * span); child += span) {
      links.children.push_back(child);
    }
  }
  return links;
}

TreeLinks in_order_links(int rank, int size) {
  TreeLinks links;
  for (int first = 0, last = size - 1;;) {
    const int middle = first + (last - first + 1) / 2;
    if (rank == last) {
      if (last > first) links.children.push_back(last - 1);
      if (last - 1 > first) links.children.push_back(middle - 1);
      return links;
    }
    links.parent = last;
    if (rank >= middle) first = middle;
    last = rank >= middle ? last - 1 : middle - 1;
  }
}

std::vector<Bytes> cut_into_segments(ScheduleBuilder& out, Bytes count, Bytes segment_bytes) {
  const Bytes length = segment_bytes >= out.element ? segment_bytes / out.element : count;
  std::vector<Bytes> segments;
  for (const auto i : out.rounds((count + length - 1) / length, true)) {
    segments.push_back(std::min(length, count - i * length));
  }
  return segments;
}

void pass_down(ScheduleBuilder& out, const TreeLinks& links, const std::vector<Bytes>& segments) {
  for (const Bytes segment : segments) {
    if (links.parent >= 0) out.start_receive(links.parent, segment);
    out.wait();
    for (const int child : links.children) out.start_send(child, segment);
  }
  out.wait();
}

void reduce_up(ScheduleBuilder& out, const TreeLinks& links, const std::vector<Bytes>& segments) {
  for (const Bytes segment : segments) {
    for (const int child : links.children) {
      out.receive(child, segment);
      out.reduce(segment);
    }
    if (links.parent >= 0) out.send(links.parent, segment);
  }
}

}  // namespace hatmpi
