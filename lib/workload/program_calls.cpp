#include "workload/program_calls.hpp"

#include <cmath>

namespace hatmpi {
namespace {

// Each costs time in every launch.
constexpr size_t most_calls = 10;

// Nothing for a nonblocking collective that the worker cannot make.
Text operation_for(const CollectiveUsage& row, bool blocking, const Shape& world) {
  if (!blocking && !nonblocking_traffic(row.collective)) return std::nullopt;
  const Collective nearest = row.collective == Collective::alltoallw  ? Collective::alltoallv
                             : row.collective == Collective::scatterv ? Collective::scatter
                                                                      : row.collective;
  std::string name = (blocking ? "" : "i") + name_of(nearest);
  if (2 * row.shape.ranks > world.ranks || row.kind == ShapeKind::irregular) return name;
  return name +
         (row.kind == ShapeKind::row || row.kind == ShapeKind::node ? "_in_rows" : "_in_columns");
}

}  // namespace

std::vector<ProgramCall> calls_of(const Profile& profile, const std::string& program) {
  const Shape& world = profile.world;
  std::vector<ProgramCall> calls;
  // `makers` are the ranks that take part in one of the row's calls.
  const auto add = [&](ProgramCall call, const Usage& usage, int makers) {
    const double wall = std::max(profile.wall_seconds, 1e-9);
    call.program = program;
    call.share =
        round_to_digits((usage.seconds - (makers == 1 ? usage.waiting_seconds : 0)) / wall, 4);
    call.calls_per_second =
        round_to_digits(static_cast<double>(usage.calls) * makers / world.ranks / wall, 4);
    if (call.share > 0 && call.ranks > 1) calls.push_back(std::move(call));
  };
  for (const bool blocking : {true, false}) {
    for (const auto& row : blocking ? profile.collectives : profile.nonblocking_collectives) {
      const Text operation = operation_for(row, blocking, world);
      if (!operation) continue;
      const Bytes element = std::max<Bytes>(facts_of(row.collective).element_bytes, 1);
      add({.operation = *operation,
           .ranks = row.shape.ranks,
           .ranks_per_node = (has_text(*operation, "_in_") ? world : row.shape).ranks_per_node(),
           .bytes = std::min(row.usage.mean_bytes() + element - 1, GiB) / element * element},
          row.usage, row.shape.ranks);
    }
  }
  for (const auto& [path, send, usage] : profile.point_to_point) {
    add({.operation = name_of(pairs_on(path, send)),
         .ranks = world.nodes * world.ranks_per_node(),
         .ranks_per_node = world.ranks_per_node(),
         .bytes = std::min(usage.mean_bytes(), GiB)},
        usage, 1);
  }
  std::stable_sort(calls.begin(), calls.end(),
                   [](const auto& a, const auto& b) { return a.share > b.share; });
  calls.resize(std::min(calls.size(), most_calls));
  return calls;
}

double relative_run_time(const std::vector<ProgramCall>& calls, const std::vector<double>& usual,
                         const std::vector<double>& now) {
  double time = 1;
  for (size_t i = 0; i < calls.size(); ++i) {
    const double explained = calls[i].calls_per_second * std::exp(usual[i]) * 1e-6;
    time += std::min(calls[i].share, explained) * std::expm1(now[i] - usual[i]);
  }
  return std::max(time, 1e-3);
}

std::vector<MessageUsage> messages_of(const Profile& profile) {
  std::vector<MessageUsage> rows = profile.point_to_point;
  for (const auto* list : {&profile.collectives, &profile.nonblocking_collectives}) {
    for (const auto& [collective, shape, kind, usage] : *list) {
      Usage blocks = usage;
      if (collective == Collective::reduce_scatter) {
        for (Bytes* size : {&blocks.min_bytes, &blocks.max_bytes, &blocks.bytes})
          *size /= shape.ranks;
      }
      // Open MPI's algorithms use both kinds of send.
      blocks.seconds /= 2;
      blocks.waiting_seconds /= 2;
      for (const Path path : shape.ranks > 1 ? paths_of(layout_of(shape)) : std::vector<Path>{})
        append(rows, {{path, Send::blocking, blocks}, {path, Send::nonblocking, blocks}});
    }
  }
  return rows;
}

}  // namespace hatmpi
