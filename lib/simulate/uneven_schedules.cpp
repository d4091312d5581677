#include "simulate/uneven_schedules.hpp"

#include "transfer/trees.hpp"

namespace hatmpi {
namespace {

using enum Collective;

int ranks_below(int rank, int size) { return std::min(rank & -rank, size - rank); }

void write_exchange(ScheduleBuilder& out, bool in_pairs, const BlockBetween& block) {
  out.copy(block(out.rank, out.rank));
  if (!in_pairs) out.sends_at_once_to(out.size - 1);
  for (int distance = 1; distance < out.size; ++distance) {
    const int from = out.wrap(out.rank - distance);
    const int to = out.wrap(out.rank + distance);
    if (block(from, out.rank) > 0) out.start_receive(from, block(from, out.rank));
    if (block(out.rank, to) > 0) out.start_send(to, block(out.rank, to));
    if (in_pairs) out.wait();
  }
  out.wait();
}

void write_scan(ScheduleBuilder& out, Bytes bytes) {
  if (out.rank > 0) {
    out.receive(out.rank - 1, bytes);
    out.reduce(bytes);
  }
  if (out.rank + 1 < out.size) out.send(out.rank + 1, bytes);
}

void write_binomial_scatter(ScheduleBuilder& out, Bytes block) {
  const TreeLinks links = knomial_links(out.rank, out.size, 2);
  if (links.parent >= 0) out.receive(links.parent, block * ranks_below(out.rank, out.size));
  for (const int child : links.children) out.send(child, block * ranks_below(child, out.size));
}

void write_star(ScheduleBuilder& out, bool inward, const BlockBetween& block) {
  const bool sends = inward == (out.rank > 0);
  for (int peer = out.rank > 0 ? 0 : 1; peer < (out.rank > 0 ? 1 : out.size); ++peer) {
    if (const Bytes bytes = block(out.rank, peer); bytes > 0)
      sends ? out.send(peer, bytes) : out.receive(peer, bytes);
  }
}

}  // namespace

bool has_uneven_schedule(Collective collective) {
  return contains(
      std::array{alltoallv, alltoallw, gather, gatherv, scatter, scatterv, scan, exscan},
      collective);
}

void write_uneven_schedule(ScheduleBuilder& out, const Cell& cell, const Choice& choice,
                           const BlockBetween& block) {
  const Collective collective = cell.collective;
  std::string name;
  if (is_tunable(collective)) {
    name = algorithm_name(collective, choice.component == Component::tuned
                                          ? choice
                                          : builtin_choice(collective, out.size, cell.bytes));
  }
  if (collective == alltoallv || collective == alltoallw)
    return write_exchange(out, name == "pairwise", block);
  if (collective == scan || collective == exscan) return write_scan(out, cell.bytes);
  const bool inward = collective == gather || collective == gatherv;
  if (name != "binomial") return write_star(out, inward, block);
  (inward ? write_binomial_gather : write_binomial_scatter)(out, cell.bytes);
}

void write_binomial_gather(ScheduleBuilder& out, Bytes block) {
  const TreeLinks links = knomial_links(out.rank, out.size, 2);
  for (auto child = links.children.rbegin(); child != links.children.rend(); ++child)
    out.receive(*child, block * ranks_below(*child, out.size));
  if (links.parent >= 0) out.send(links.parent, block * ranks_below(out.rank, out.size));
}

}  // namespace hatmpi
