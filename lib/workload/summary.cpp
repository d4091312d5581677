#include "workload/summary.hpp"

#include <fmt/format.h>

#include "support/terminal.hpp"
#include "workload/assumptions_text.hpp"
#include "workload/buffering.hpp"
#include "workload/reach.hpp"
#include "workload/shapes.hpp"

namespace hatmpi {
namespace {

template <typename Row>
void sort_by_time(std::vector<Row>& rows) {
  std::stable_sort(rows.begin(), rows.end(),
                   [](const Row& a, const Row& b) { return a.usage.seconds > b.usage.seconds; });
}

// Where no rank can leave before the last has come, the others' extra time is spent waiting for it.
double waiting_in(const TracedCollective& row, int ranks) {
  const std::string name = name_of(row.collective);
  const bool joins_all = name.starts_with("all") || name.starts_with("reduce_scatter") ||
                         row.collective == Collective::barrier;
  if (!row.blocking || !joins_all) return row.usage.waiting_seconds;
  return std::max(row.usage.seconds - ranks * row.least_seconds.value_or(0), 0.0);
}

std::vector<CollectiveUsage> collectives_by_shape(const JobRecord& trace,
                                                  const Placement& placement, bool blocking) {
  std::map<GroupId, std::pair<Shape, ShapeKind>> shapes;
  for (const auto& [id, members] : trace.groups) {
    shapes[id] = {placement.shape_of(members), placement.kind_of(members)};
  }
  std::map<std::tuple<Collective, Shape, ShapeKind, Bytes>, Usage> sums;
  for (const auto& row : trace.collectives) {
    const auto found = shapes.find(row.group);
    if (row.blocking != blocking || found == shapes.end()) continue;
    Usage& sum =
        sums[{row.collective, found->second.first, found->second.second, row.usage.min_bytes}];
    sum = {row.usage.min_bytes,
           row.usage.max_bytes,
           sum.calls + row.usage.calls,
           sum.bytes + row.usage.bytes,
           sum.seconds + row.usage.seconds,
           sum.waiting_seconds + waiting_in(row, found->second.first.ranks)};
  }
  std::vector<CollectiveUsage> rows;
  for (auto [key, usage] : sums) {
    const Shape shape = std::get<Shape>(key);
    // The ranks of one MPI_Alltoallv can fall into different ranges, which leaves fractions.
    const std::int64_t calls = (usage.calls + shape.ranks - 1) / shape.ranks;
    usage.bytes =
        usage.calls % shape.ranks == 0 ? usage.bytes / shape.ranks : usage.mean_bytes() * calls;
    usage.calls = calls;
    usage.seconds /= placement.world().ranks;
    usage.waiting_seconds /= placement.world().ranks;
    rows.push_back({std::get<Collective>(key), shape, std::get<ShapeKind>(key), usage});
  }
  sort_by_time(rows);
  return rows;
}

std::string usage_table(const Profile& profile) {
  constexpr size_t most_rows = 12;
  struct Line {
    std::string call, where, size;
    Usage usage;
    bool reachable = false;
  };
  std::vector<Line> lines;
  for (const bool blocking : {true, false}) {
    for (const auto& row : blocking ? profile.collectives : profile.nonblocking_collectives) {
      lines.push_back(
          {(blocking ? "" : "i") + name_of(row.collective),
           fmt::format("{}, {} on {}", name_of(row.kind), row.shape.ranks, row.shape.nodes),
           format_bytes(row.usage.mean_bytes()), row.usage, is_reachable(row, blocking)});
    }
  }
  for (const auto& row : profile.point_to_point) {
    lines.push_back({name_of(row.send) + " messages", name_of(row.path) + "-node",
                     format_bytes(row.usage.mean_bytes()), row.usage,
                     is_reachable(row, profile.pml)});
  }
  for (const auto& [call, calls, seconds] : profile.other_calls)
    lines.push_back({call, "-", "-", {.calls = calls, .seconds = seconds}});
  if (lines.empty()) return {};
  sort_by_time(lines);
  lines.resize(std::min(lines.size(), most_rows));
  std::vector<Strings> table{
      {"call", "ranks on nodes", "mean size", "calls", "share of run", "tuning reaches it"}};
  for (const auto& line : lines) {
    table.push_back({line.call, line.where, line.size, std::to_string(line.usage.calls),
                     fmt::format("{:.1f}%", 100 * line.usage.seconds / profile.wall_seconds),
                     line.reachable ? "yes" : "no"});
  }
  return fmt::format("\n{}Note: {}\n", format_table(table), ceiling_text(profile));
}

std::string finding_text(const Finding& finding) {
  return fmt::format(
      "\n{} {} ({}) among {} ranks, calls: about {}, size: {}\n  in {}\n"
      "  {} would save an estimated {:.2g} s of {:.2g} s\n",
      finding.candidate ? "Candidate for a hand-written" : "Hand-written", name_of(finding.pattern),
      finding.route, finding.ranks, finding.calls, format_bytes(finding.bytes),
      join(finding.call_sites, "\n  in "), finding.replacement, finding.estimated_saving_seconds,
      finding.seconds);
}

}  // namespace

Profile summarise(const JobRecord& trace) {
  const Placement placement(trace.node_of_ranks());
  Profile profile{.world = placement.world(), .other_calls = trace.other_calls, .pml = trace.pml};
  profile.links = trace.links;
  profile.loaded = trace.ranks[0].loaded;
  profile.assumptions[Assumption::commutative] = Met::yes;
  profile.assumptions[Assumption::valid_types] = Met::yes;
  profile.assumptions[Assumption::no_buffering] = does_without_buffering(trace);
  for (const auto& rank : trace.ranks) {
    profile.wall_seconds += rank.wall_seconds / profile.world.ranks;
    profile.mpi_seconds += rank.mpi_seconds / profile.world.ranks;
    profile.non_commutative = profile.non_commutative || rank.non_commutative;
    if (rank.non_commutative || rank.shifted_reduction)
      profile.assumptions[Assumption::commutative] = Met::no;
    if (rank.null_type) profile.assumptions[Assumption::valid_types] = Met::no;
  }
  profile.collectives = collectives_by_shape(trace, placement, true);
  profile.nonblocking_collectives = collectives_by_shape(trace, placement, false);
  for (auto& row : profile.other_calls) row.seconds /= profile.world.ranks;
  profile.point_to_point = credit_to_sends(trace.messages);
  for (auto& row : profile.point_to_point) {
    row.usage.seconds /= profile.world.ranks;
    row.usage.waiting_seconds /= profile.world.ranks;
  }
  sort_by_time(profile.point_to_point);
  return profile;
}

std::string profile_text(const Profile& profile) {
  std::string text = fmt::format("Ranks: {}, nodes: {}, run time: {:.3f} s, in MPI: {:.1f}%\n",
                                 profile.world.ranks, profile.world.nodes, profile.wall_seconds,
                                 100 * profile.mpi_share());
  text += usage_table(profile);
  text += assumptions_text(profile);
  for (const auto& finding : profile.findings) text += finding_text(finding);
  return text;
}

}  // namespace hatmpi
