#include "search/plan.hpp"

#include <set>

#include "decide/candidates.hpp"
#include "machine/site_defaults.hpp"
#include "support/yaml.hpp"

namespace hatmpi {
namespace {

constexpr int plan_format = 1;
// Cells below this share of the busiest one's time are not worth any of the budget.
constexpr double negligible_share = 0.002;

int full_points_per_size(const Machine& machine, Collective collective) {
  return static_cast<int>(tuned_choices(collective, openmpi_of(machine)).size()) + 1;
}

void add_cell(Sweep& sweep, const Machine& machine, const Plan& plan, Bytes bytes, double weight) {
  const Cell cell{sweep.collective, sweep.shape, bytes};
  if (!fits_memory(cell, sweep.layout, plan, machine)) return;
  sweep.cells.push_back({cell, measurable_choices(machine, cell)});
  sweep.weights.push_back(weight);
  sweep.full_points += full_points_per_size(machine, sweep.collective);
}

Sweep sweep_of_all_sizes(const Machine& machine, const Plan& plan, Sweep sweep, double weight) {
  // One rule governs every size, so the plan's limits cannot excuse any from being timed.
  const bool is_whole = takes_one_rule(sweep.collective);
  const Bytes smallest =
      is_whole ? std::min(plan.min_bytes, policy::smallest_size_to_cover) : plan.min_bytes;
  const Bytes largest =
      is_whole ? std::max(std::min(plan.max_bytes, Plan().max_bytes), policy::largest_size_to_cover)
               : plan.max_bytes;
  for (const Bytes bytes : size_grid(sweep.collective, largest)) {
    if (bytes >= smallest || bytes == 0) add_cell(sweep, machine, plan, bytes, weight);
  }
  return sweep;
}

std::vector<Sweep> focused_sweeps(const Machine& machine, const Layout& layout, const Plan& plan,
                                  const Focus& focus) {
  double busiest = 0;
  for (const auto& entry : focus) busiest = std::max(busiest, entry.second);
  std::map<std::pair<Collective, Shape>, std::map<Bytes, double>> wanted;
  for (const auto& [cell, seconds] : focus) {
    if (seconds < negligible_share * busiest || !contains(plan.collectives, cell.collective))
      continue;
    if (cell.shape.nodes > layout.nodes || cell.shape.ranks_per_node() > layout.densest()) continue;
    const Bytes element = facts_of(cell.collective).element_bytes;
    const Bytes bytes = cell.collective == Collective::barrier
                            ? 0
                            : std::max(cell.bytes / element, Bytes{1}) * element;
    if (bytes <= plan.max_bytes) wanted[{cell.collective, cell.shape}][bytes] += seconds / busiest;
  }
  std::vector<Sweep> sweeps;
  for (const auto& [key, sizes] : wanted) {
    Sweep sweep{key.first, key.second, layout.densest()};
    if (takes_one_rule(key.first)) {
      sweep = sweep_of_all_sizes(machine, plan, sweep, sizes.begin()->second);
    } else {
      for (const auto& [bytes, weight] : sizes) add_cell(sweep, machine, plan, bytes, weight);
    }
    // These few cells are all that matters, so no share of them is held back.
    sweep.full_points *= 4;
    if (!sweep.cells.empty()) sweeps.push_back(std::move(sweep));
  }
  std::stable_sort(sweeps.begin(), sweeps.end(), [](const Sweep& a, const Sweep& b) {
    return *std::max_element(a.weights.begin(), a.weights.end()) >
           *std::max_element(b.weights.begin(), b.weights.end());
  });
  return sweeps;
}

}  // namespace

Plan load_plan(const fs::path& path, Plan plan) {
  const YamlNode root = YamlNode::load(path);
  root.require_format(plan_format);
  root.allow_only({"format", "collectives", "min_bytes", "max_bytes", "ranks", "threshold",
                   "settings", "threshold_rounds", "max_memory", "repeats", "point_ms",
                   "iterations"});
  if (const auto* node = root.find("collectives")) {
    const Strings names = node->texts();
    try {
      plan.collectives = parse_tunable_collectives(names);
    } catch (const InputError& error) {
      node->fail(error.what());
    }
  }
  if (const auto* node = root.find("min_bytes")) plan.min_bytes = node->bytes();
  if (const auto* node = root.find("max_bytes"))
    plan.max_bytes = node->bytes(std::max<Bytes>(plan.min_bytes, 1));
  for (const auto& node : root.items_at("ranks")) plan.ranks.push_back(node.count(2, max_ranks));
  if (const auto* node = root.find("threshold")) plan.threshold = node->flag();
  if (const auto* node = root.find("settings")) plan.settings = node->flag();
  if (const auto* node = root.find("threshold_rounds")) plan.threshold_rounds = node->count(0, 100);
  if (const auto* node = root.find("max_memory")) plan.max_memory = node->bytes(1);
  if (const auto* node = root.find("repeats"))
    plan.pace.repeats = plan.threshold_pace.repeats = node->count(1, 200);
  if (const auto* node = root.find("point_ms")) {
    plan.pace.point_us = plan.threshold_pace.point_us =
        static_cast<int>(1000 * node->number(0.01, 10'000));
  }
  if (const auto* node = root.find("iterations")) plan.pace.iterations = node->count(1, 100'000);
  return plan;
}

std::vector<int> rank_counts(const Layout& layout, int ranks_per_node) {
  const int total = layout.nodes * ranks_per_node;
  const int odd_nodes = power_of_two_at_most(layout.nodes) * 3 / 4;
  std::vector<int> wanted{total, ranks_per_node, odd_nodes * ranks_per_node};
  for (int nodes = power_of_two_at_most(layout.nodes); nodes >= 2; nodes /= 2)
    wanted.push_back(nodes * ranks_per_node);
  // Many programs need a power of two, whatever the nodes hold.
  wanted.push_back(power_of_two_at_most(total));
  for (int ranks = power_of_two_at_most(ranks_per_node); ranks >= 2; ranks /= 2)
    wanted.push_back(ranks);
  wanted.push_back(power_of_two_at_most(ranks_per_node) * 3 / 4);
  std::vector<int> counts;
  for (const int ranks : wanted) {
    if (ranks >= 2 && ranks <= total && !contains(counts, ranks)) counts.push_back(ranks);
  }
  return counts;
}

Bytes memory_for_buffers(const Plan& plan, const Machine& machine) {
  return plan.max_memory.value_or(machine.memory_bytes.value_or(16 * GiB) /
                                  parts_of_memory_for_buffers);
}

bool fits_memory(const Cell& cell, int ranks_per_node, const Plan& plan, const Machine& machine) {
  const Bytes buffer = buffer_bytes(cell.collective, cell.shape.ranks, cell.bytes);
  // Ours to send and to receive, and up to two more inside the algorithm. MPI counts in ints.
  const Bytes per_node = 4 * buffer * std::min(ranks_per_node, cell.shape.ranks);
  return (facts_of(cell.collective).has_counts ? buffer : cell.bytes) <= GiB &&
         per_node <= memory_for_buffers(plan, machine);
}

bool fits_memory(const TrafficPoint& point, const Plan& plan, const Machine& machine) {
  return 4 * bytes_sent(point) * point.job.ranks_per_node() <= memory_for_buffers(plan, machine);
}

std::vector<Sweep> plan_sweeps(const Machine& machine, const Layout& layout, const Plan& plan,
                               const Focus& focus) {
  if (!focus.empty()) return focused_sweeps(machine, layout, plan, focus);
  std::vector<Sweep> sweeps;
  std::set<Shape> planned;
  for (auto per_node = layout.ranks_per_node.rbegin(); per_node != layout.ranks_per_node.rend();
       ++per_node) {
    for (const int ranks : plan.ranks.empty() ? rank_counts(layout, *per_node) : plan.ranks) {
      const Shape shape = Shape::packed(ranks, *per_node);
      if (shape.nodes > layout.nodes || !planned.insert(shape).second) continue;
      for (const auto collective : plan.collectives) {
        Sweep sweep = sweep_of_all_sizes(machine, plan, {collective, shape, *per_node},
                                         ranks == layout.nodes * *per_node ? 2 : 1);
        if (!sweep.cells.empty()) sweeps.push_back(std::move(sweep));
      }
    }
  }
  return sweeps;
}

std::vector<Sweep> sweeps_beneath_han(const Machine& machine, const Layout& layout,
                                      const Plan& plan, const std::vector<Sweep>& planned,
                                      bool is_simple) {
  const int per_node = layout.densest();
  const Cell whole_job{Collective::allreduce, {layout.ranks(), layout.nodes}, 0};
  if (!contains(plan.collectives, Collective::allreduce) ||
      component_in_charge(machine, whole_job) != Component::han)
    return {};
  std::vector<Sweep> wanted{{Collective::reduce, {per_node, 1}, per_node},
                            {Collective::bcast, {per_node, 1}, per_node}};
  // The pipelined algorithm leaves the step between nodes to libnbc.
  if (is_simple) {
    for (const Shape& shape :
         {Shape{layout.nodes, layout.nodes}, Shape::packed(layout.nodes, per_node)})
      wanted.push_back({Collective::allreduce, shape, per_node});
  }
  std::vector<Sweep> sweeps;
  for (const auto& sweep : wanted) {
    const auto is_it = [&](const Sweep& other) {
      return other.collective == sweep.collective && other.shape == sweep.shape;
    };
    if (std::none_of(planned.begin(), planned.end(), is_it))
      sweeps.push_back(sweep_of_all_sizes(machine, plan, sweep, 1));
  }
  std::erase_if(sweeps, [](const Sweep& sweep) { return sweep.cells.empty(); });
  return sweeps;
}

std::vector<Sweep> recorded_sweeps(const ReplayMeasurer& recording, const Plan& plan,
                                   const std::optional<Layout>& layout) {
  std::vector<Sweep> sweeps;
  for (const auto& [cell, choices] : recording.points()) {
    const bool in_sizes = cell.collective == Collective::barrier ||
                          (cell.bytes >= plan.min_bytes && cell.bytes <= plan.max_bytes);
    const bool in_layout =
        !layout || (cell.shape.nodes <= layout->nodes && cell.shape.ranks <= layout->ranks());
    const bool in_ranks =
        cell.shape.ranks > 1 && (plan.ranks.empty() || contains(plan.ranks, cell.shape.ranks));
    if (!contains(plan.collectives, cell.collective) || !in_sizes || !in_layout || !in_ranks)
      continue;
    if (sweeps.empty() || sweeps.back().collective != cell.collective ||
        sweeps.back().shape != cell.shape) {
      sweeps.push_back({cell.collective, cell.shape});
    }
    Query query{cell, choices};
    if (!choices[0].is_default()) query.choices.insert(query.choices.begin(), Choice{});
    sweeps.back().cells.push_back(query);
    sweeps.back().weights.push_back(1);
    sweeps.back().full_points += static_cast<int>(choices.size());
  }
  std::stable_sort(sweeps.begin(), sweeps.end(),
                   [](const Sweep& a, const Sweep& b) { return a.shape.ranks > b.shape.ranks; });
  return sweeps;
}

}  // namespace hatmpi
