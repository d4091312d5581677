#include "simulate/traced_collectives.hpp"

#include "openmpi/algorithm_schedule.hpp"
#include "simulate/uneven_schedules.hpp"
#include "workload/shapes.hpp"

namespace hatmpi {
namespace {

using enum Collective;

Bytes size_of(const TracedCall& call) {
  Bytes total = 0;
  for (const Step* step : call.steps) total += step->bytes;
  return call.cell.collective == reduce_scatter ? total : total / std::ssize(call.steps);
}

// Gathers one rank's instructions from calls on any groups of ranks, each with its root first.
class PartWriter {
 public:
  explicit PartWriter(int rank) : rank_(rank) { part_.ranks.resize(1); }

  template <typename Write>
  void add(const std::vector<int>& ranks, Bytes element, const Write& write) {
    const auto own = std::find(ranks.begin(), ranks.end(), rank_);
    if (own == ranks.end() || ranks.size() < 2) return;
    Schedule all{std::vector<std::vector<Instruction>>(ranks.size())};
    ScheduleBuilder out(all, static_cast<int>(own - ranks.begin()), element,
                        std::numeric_limits<int>::max());
    write(out);
    for (Instruction instruction : all.ranks[out.rank]) {
      instruction.peer = ranks[instruction.peer];
      part_.ranks[0].push_back(instruction);
    }
    part_.peers_at_once = std::max(part_.peers_at_once, all.peers_at_once);
  }

  // Without a counterpart, tuned's built-in choice stands in.
  void add(const std::vector<int>& ranks, Collective collective, Bytes bytes,
           const Choice& choice = {}) {
    const Cell cell{collective, {static_cast<int>(ranks.size()), 1}, bytes};
    const Bytes element = facts_of(collective).element_bytes;
    add(ranks, element, [&](ScheduleBuilder& out) {
      if (collective == gather) return write_binomial_gather(out, bytes);
      auto real = counterpart_of(cell, choice);
      if (!real) real = counterpart_of(cell, {});
      // Only Allgather has a built-in choice without one.
      write_schedule(out, collective, real ? *real : Choice::tuned(allgather, "bruck"),
                     std::max<Bytes>(bytes / element, 1));
    });
  }

  Schedule take() { return std::move(part_); }

 private:
  int rank_;
  Schedule part_;
};

// han works within each node, and among one rank of each. False for what it has no levels for here.
bool add_two_levels(PartWriter& writer, const Cell& cell, const std::vector<int>& ranks,
                    const std::vector<int>& nodes, int rank) {
  std::vector<int> local;
  std::vector<int> leaders;
  std::set<int> seen;
  for (const int other : ranks) {
    if (nodes[other] == nodes[rank]) local.push_back(other);
    if (seen.insert(nodes[other]).second) leaders.push_back(other);
  }
  const Collective collective = cell.collective;
  if (collective == allgather) {
    writer.add(local, gather, cell.bytes);
    writer.add(leaders, allgather, cell.bytes * cell.shape.ranks_per_node());
    writer.add(local, bcast, cell.bytes * cell.shape.ranks);
    return true;
  }
  if (!contains(std::array{allreduce, reduce, bcast, barrier}, collective)) return false;
  if (collective != bcast) writer.add(local, collective == barrier ? barrier : reduce, cell.bytes);
  writer.add(leaders, collective, cell.bytes);
  if (collective != reduce) writer.add(local, collective == barrier ? barrier : bcast, cell.bytes);
  return true;
}

}  // namespace

bool is_simulated_as_it_runs(const TracedCall& call, const Choice& choice) {
  if (call.cell.shape.ranks < 2) return true;
  if (call.is_nonblocking() || (!choice.is_default() && choice.component != Component::tuned))
    return false;
  return has_uneven_schedule(call.cell.collective) || counterpart_of(call.cell, choice);
}

TracedCollectives::TracedCollectives(const CallTrace& trace, std::vector<int> nodes,
                                     int replaced_finding)
    : trace_(trace), nodes_(std::move(nodes)), parts_(trace.steps.size()) {
  const Placement placement(nodes_);
  std::vector<Shape> shapes;
  std::vector<std::map<int, int>> members;
  for (const auto& ranks : trace.communicators) {
    shapes.push_back(placement.shape_of(ranks));
    auto& member_of = members.emplace_back();
    for (int member = 0; member < std::ssize(ranks); ++member) member_of[ranks[member]] = member;
  }
  std::vector<std::vector<size_t>> calls_on(trace.communicators.size());
  for (int rank = 0; rank < std::ssize(parts_); ++rank) {
    std::map<int, size_t> made_on;
    for (const Step& step : trace.steps[rank]) {
      if (step.kind != Step::Kind::collective || !step.is_made(replaced_finding)) continue;
      const Shape shape = shapes[step.channel];
      const size_t ordinal = made_on[step.channel]++;
      if (ordinal == calls_on[step.channel].size()) {
        calls_on[step.channel].push_back(calls_.size());
        calls_.push_back(
            {{step.collective, shape}, step.channel, std::vector<const Step*>(shape.ranks)});
      }
      const Part part{calls_on[step.channel][ordinal], members[step.channel].at(rank)};
      calls_[part.call].steps[part.member] = &step;
      parts_[rank].push_back(part);
    }
  }
  for (TracedCall& call : calls_) call.cell.bytes = size_of(call);
}

Schedule TracedCollectives::schedule_of(const Part& part, const Choice& choice) const {
  const TracedCall& call = calls_[part.call];
  const Cell& cell = call.cell;
  std::vector<int> ranks = trace_.communicators[call.communicator];
  const int rank = ranks[part.member];
  const int root = call.steps[0]->peer;
  std::rotate(ranks.begin(), ranks.begin() + root, ranks.end());
  PartWriter writer(rank);
  if (has_uneven_schedule(cell.collective)) {
    writer.add(ranks, 1, [&](ScheduleBuilder& out) {
      write_uneven_schedule(out, cell, choice, [&](int from, int to) {
        const auto step = [&](int member) { return call.steps[(member + root) % out.size]; };
        return step(to)->blocks.empty() ? step(std::max(from, to))->bytes
                                        : step(to)->blocks[(from + root) % out.size];
      });
    });
  } else if (cell.collective == allgatherv) {
    writer.add(ranks, allgather, cell.bytes);
  } else if (cell.collective == reduce_scatter_block) {
    writer.add(ranks, reduce_scatter, cell.bytes * cell.shape.ranks);
  } else if (choice.component != Component::han ||
             !add_two_levels(writer, cell, ranks, nodes_, rank)) {
    writer.add(ranks, cell.collective, cell.bytes, choice);
  }
  return writer.take();
}

}  // namespace hatmpi
