#include "verify/program_checks.hpp"

namespace hatmpi {
namespace {

// With every rank of a node taking part.
bool fits_on_all_ranks(const Check& check, const Plan& plan, const Machine& machine) {
  const auto collective = collective_in(check.operation);
  // A halo has up to six faces, as an Alltoall of six ranks has blocks.
  const Cell cell{collective.value_or(Collective::alltoall),
                  {collective ? check.ranks : 6, 1},
                  check.sizes.at(0)};
  Plan per_rank = plan;
  per_rank.max_memory = memory_for_buffers(plan, machine) / check.ranks_per_node;
  return fits_memory(cell, 1, per_rank, machine);
}

void add_with_late_ranks(const Check& plain, const Layout& layout, std::vector<Check>& checks) {
  const bool has_grid = collective_in(plain.operation) && 2 * plain.ranks <= layout.ranks();
  const std::string subject =
      plain.subject.substr(0, has_grid ? plain.subject.find(" on ") : std::string::npos);
  for (const auto& groups : has_grid ? Strings{"rows", "columns"} : Strings{""}) {
    checks.push_back({subject + ", with late ranks" + (has_grid ? " in all " + groups : ""),
                      "staggered_" + plain.operation + (has_grid ? "_in_" + groups : ""),
                      plain.ranks,
                      has_grid ? layout.densest() : plain.ranks_per_node,
                      {plain.sizes.at((plain.sizes.size() - 1) / 2)},
                      plain.change,
                      CheckKind::pattern});
  }
}

void add_for_threshold(const Trial& trial, const Thresholds& values, const Layout& layout,
                       std::vector<Check>& checks) {
  const auto add = [&](Traffic traffic, Bytes bytes) {
    const TrafficPoint point{{layout.ranks(), layout.nodes}, traffic, bytes};
    checks.push_back({fmt::format("{}, {}", describe(traffic), format_bytes(bytes)),
                      name_of(traffic),
                      point.ranks(),
                      layout.densest(),
                      {bytes},
                      trial.change,
                      CheckKind::pattern});
  };
  for (const Path path : paths_of(layout)) {
    if (const auto bytes = values.in_force(path, Send::nonblocking)) add(uneven_on(path), *bytes);
  }
  if (ranks_in_column(layout.ranks()) == 1) return;
  for (const Traffic traffic : {Traffic::allreduce_in_rows, Traffic::alltoall_in_columns})
    add(traffic, (trial.checks.back().sizes.front() + 7) / 8 * 8);
}

}  // namespace

std::vector<Check> pattern_checks(const Trial& trial, const Tuning& tuning, const Layout& layout,
                                  const Plan& plan) {
  std::vector<Check> checks;
  for (const auto& plain : trial.checks) {
    if (plain.operation == name_of(Traffic::halo) || from_name<Collective>(plain.operation))
      add_with_late_ranks(plain, layout, checks);
    // A rule's other checks differ only in where their ranks lie.
    if (trial.change.is_rule()) break;
  }
  if (trial.change.kind == ChangeKind::threshold)
    add_for_threshold(trial, tuning.thresholds.values, layout, checks);
  std::erase_if(
      checks, [&](const Check& check) { return !fits_on_all_ranks(check, plan, tuning.machine); });
  return checks;
}

std::vector<Check> overhead_checks(const Layout& layout) {
  std::vector<Check> checks;
  for (const Traffic overhead : overheads) {
    checks.push_back({describe(overhead),
                      name_of(overhead),
                      layout.ranks(),
                      layout.densest(),
                      {0},
                      {},
                      CheckKind::overhead});
  }
  return checks;
}

std::vector<Check> program_checks(const Tuning& tuning, const Layout& layout, const Plan& plan) {
  std::vector<Check> checks;
  for (const auto& call : tuning.calls) {
    const int per_node = std::min(call.ranks_per_node, layout.densest());
    Check check{{},
                call.operation,
                std::min(call.ranks, layout.nodes * per_node),
                per_node,
                {call.bytes},
                {},
                CheckKind::program_call,
                call};
    while (check.sizes[0] > 8 && !fits_on_all_ranks(check, plan, tuning.machine))
      check.sizes[0] = check.sizes[0] / 16 * 8;
    check.subject =
        fmt::format("{} of {} on {} ranks, {:.1f}% of {}", call.operation,
                    format_bytes(check.sizes[0]), check.ranks, 100 * call.share, call.program);
    if (check.ranks > 1) checks.push_back(std::move(check));
  }
  return checks;
}

}  // namespace hatmpi
