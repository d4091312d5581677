// Bcast, and Reduce along a tree. Algorithm numbers are those of catalog/collectives.cpp.
#include <bit>

#include "simulate/schedule_builder.hpp"

namespace hatmpi {
namespace {

struct TreeLinks {
  // Negative at the root.
  int parent = -1;
  std::vector<int> children;
};

int power_at_most(int number) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(number)));
}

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

// A rank's children lie one and two level widths after it.
TreeLinks binary_links(int rank, int size) {
  const int width = power_at_most(rank + 1);
  TreeLinks links;
  if (rank > 0) links.parent = rank - (rank - width / 2 < width - 1 ? width / 2 : width);
  for (const int child : {rank + width, rank + 2 * width}) {
    if (child < size) links.children.push_back(child);
  }
  return links;
}

// The nearest ranks are reached first.
TreeLinks binomial_links(int rank, int size) {
  TreeLinks links{rank == 0 ? -1 : rank - power_at_most(rank)};
  for (int mask = std::max(2 * power_at_most(rank), 1); rank + mask < size; mask *= 2) {
    links.children.push_back(rank + mask);
  }
  return links;
}

// Every subtree is a range of ranks. The largest subtree comes first.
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

// The last rank of a range is the parent of its two halves.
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

// The sizes of the segments to write.
std::vector<Bytes> segments_of(ScheduleBuilder& out, Bytes count, const Choice& choice) {
  const Bytes length =
      choice.segment_bytes >= out.element ? choice.segment_bytes / out.element : count;
  std::vector<Bytes> segments;
  for (const auto i : out.rounds((count + length - 1) / length, true)) {
    segments.push_back(std::min(length, count - i * length));
  }
  return segments;
}

// One segment leaves while the next arrives.
void pass_down(ScheduleBuilder& out, const TreeLinks& links, const std::vector<Bytes>& segments) {
  for (const Bytes segment : segments) {
    if (links.parent >= 0) out.start_receive(links.parent, segment);
    out.wait();
    for (const int child : links.children) out.start_send(child, segment);
  }
  out.wait();
}

// Odd ranks get the first half and even ranks the second; then neighbours swap.
void write_split_binary_tree(ScheduleBuilder& out, const Choice& choice, Bytes count) {
  const std::array halves{count - count / 2, count / 2};
  if (choice.segment_bytes > halves[1] * out.element) {
    return pass_down(out, chain_links(out.rank, out.size, 1), segments_of(out, count, choice));
  }
  const TreeLinks links = binary_links(out.rank, out.size);
  const auto first = segments_of(out, halves[0], choice);
  auto second = first;
  if (count % 2 != 0 && !second.empty() && --second.back() == 0) second.pop_back();
  if (out.rank == 0) {
    for (size_t i = 0; i < first.size(); ++i) {
      out.send(1, first[i]);
      if (out.size > 2 && i < second.size()) out.send(2, second[i]);
    }
    if (out.size % 2 == 0) out.send(out.size - 1, halves[1]);
    return;
  }
  const int side = (out.rank + 1) % 2;
  pass_down(out, links, side == 0 ? first : second);
  const int pair = out.wrap(side == 0 ? out.rank + 1 : out.rank - 1);
  if (pair != 0) out.start_send(pair, halves[side]);
  out.receive(pair, halves[1 - side]);
}

// The message cut into one block for each rank, of which the last ones may be short or empty.
struct RankBlocks {
  Bytes count;
  int size;
  Bytes in(int first, int blocks) const {
    const Bytes block = (count + size - 1) / size;
    return std::clamp<Bytes>(count - first * block, 0, blocks * block);
  }
};

void write_scatter(ScheduleBuilder& out, const RankBlocks& blocks) {
  const auto below = [&](int rank) { return blocks.in(rank, rank & -rank); };
  const TreeLinks links = knomial_links(out.rank, out.size, 2);
  if (out.rank > 0 && below(out.rank) > 0) out.receive(links.parent, below(out.rank));
  for (const int child : links.children) {
    if (below(child) > 0) out.send(child, below(child));
  }
}

void write_doubling_allgather(ScheduleBuilder& out, const RankBlocks& blocks) {
  for (int mask = 1; mask < out.size; mask *= 2) {
    const int peer = out.rank ^ mask;
    const int own_first = out.rank / mask * mask;
    const Bytes theirs = blocks.in(peer / mask * mask, mask);
    if (peer < out.size) out.exchange(peer, blocks.in(own_first, mask), peer, theirs);
    // Ranks without a peer get the data from those that had one.
    const int served = peer > out.rank ? out.size - own_first - mask : 0;
    for (int half = mask / 2; half > 0 && served > 0 && served < mask; half /= 2) {
      const int other = out.rank ^ half;
      const int limit = out.rank / (2 * half) * (2 * half) + served;
      if (other > out.rank && out.rank < limit && other >= limit) out.send(other, theirs);
      if (other < out.rank && other < limit && out.rank >= limit) out.receive(other, theirs);
    }
  }
}

TreeLinks bcast_links(int algorithm, int rank, int size) {
  switch (algorithm) {
    case 1:
      return flat_links(rank, size);
    case 2:
      return chain_links(rank, size, find_algorithm(Collective::bcast, 2)->fan);
    case 3:
      return chain_links(rank, size, 1);
    case 5:
      return binary_links(rank, size);
    case 6:
      return binomial_links(rank, size);
    default:
      return knomial_links(rank, size, 4);
  }
}

TreeLinks reduce_links(int algorithm, int rank, int size) {
  if (algorithm == 6) return in_order_links(rank, size);
  if (algorithm != 1 && algorithm != 5)
    return bcast_links(algorithm == 4 ? 5 : algorithm, rank, size);
  TreeLinks links = algorithm == 1 ? flat_links(rank, size) : knomial_links(rank, size, 2);
  std::reverse(links.children.begin(), links.children.end());
  return links;
}

}  // namespace

void write_bcast(ScheduleBuilder& out, const Choice& choice, Bytes count) {
  if (choice.algorithm == 4) return write_split_binary_tree(out, choice, count);
  if (choice.algorithm < 8) {
    return pass_down(out, bcast_links(choice.algorithm, out.rank, out.size),
                     segments_of(out, count, choice));
  }
  const RankBlocks blocks{count, out.size};
  write_scatter(out, blocks);
  if (choice.algorithm == 8) return write_doubling_allgather(out, blocks);
  for (const auto step : out.rounds(out.size - 1)) {
    out.exchange(out.rank + 1, blocks.in(out.wrap(out.rank - step), 1), out.rank - 1,
                 blocks.in(out.wrap(out.rank - step - 1), 1));
  }
}

void write_tree_reduce(ScheduleBuilder& out, const Choice& choice, Bytes count) {
  const TreeLinks links = reduce_links(choice.algorithm, out.rank, out.size);
  for (const Bytes segment : segments_of(out, count, choice)) {
    for (const int child : links.children) {
      out.receive(child, segment);
      out.reduce(segment);
    }
    if (links.parent >= 0) out.send(links.parent, segment);
  }
  if (choice.algorithm == 6 && out.rank == out.size - 1) out.send(0, count);
  if (choice.algorithm == 6 && out.rank == 0) out.receive(out.size - 1, count);
}

}  // namespace hatmpi
