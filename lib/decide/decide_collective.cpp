#include <bit>
#include <cmath>
#include <set>

#include "decide/candidates.hpp"
#include "decide/decide.hpp"
#include "decide/one_rule.hpp"
#include "decide/shapes.hpp"
#include "decide/smoothing.hpp"
#include "machine/site_defaults.hpp"
#include "numerics/statistics.hpp"
#include "openmpi/releases.hpp"
#include "policy/policy.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

template <typename Map>
std::set<Shape> shapes_in(const Map& map, Collective collective) {
  std::set<Shape> shapes;
  for (const auto& entry : cells_of(map, collective)) shapes.insert(entry.first.shape);
  return shapes;
}

// The first rank count of each range that is decided as one. Powers of two and measured counts
// stand alone, and no range mixes one node with several.
std::set<int> range_starts(const Layout& layout, const std::set<Shape>& known) {
  std::set<int> starts;
  for (int ranks = 2; ranks <= layout.ranks(); ranks *= 2) starts.insert({ranks, ranks + 1});
  for (const auto& shape : known) starts.insert({shape.ranks, shape.ranks + 1});
  for (const int per_node : layout.ranks_per_node)
    starts.insert({per_node + 1, per_node * layout.nodes + 1});
  std::erase_if(starts, [&](int ranks) { return ranks < 2 || ranks > layout.ranks() + 1; });
  return starts;
}

std::vector<Shape> shapes_for(int ranks, const TuningOptions& options,
                              const std::set<Shape>& focused) {
  std::set<Shape> shapes(focused.lower_bound({ranks}), focused.lower_bound({ranks + 1}));
  if (!shapes.empty()) return {shapes.begin(), shapes.end()};
  for (const int per_node : options.layout.ranks_per_node) {
    if (ranks <= per_node * options.layout.nodes) shapes.insert(Shape::packed(ranks, per_node));
  }
  return {shapes.begin(), shapes.end()};
}

std::vector<Bytes> measured_sizes(const TimeTable& measured, Collective collective,
                                  const std::vector<Shape>& shapes) {
  std::set<Bytes> sizes;
  for (const auto& shape : shapes) {
    for (const auto& entry : cells_of(measured, collective, shape)) sizes.insert(entry.first.bytes);
  }
  return {sizes.begin(), sizes.end()};
}

std::vector<Bytes> sizes_for(Collective collective, const std::vector<Shape>& shapes,
                             const TimeTable& measured) {
  const Bytes limit = std::min(policy::largest_predicted_bytes,
                               policy::largest_predicted_buffer /
                                   std::max<Bytes>(rule_key(collective, shapes[0].ranks, 1), 1));
  const auto grid =
      takes_one_rule(collective) ? std::vector<Bytes>{} : size_grid(collective, limit);
  std::set<Bytes> sizes(grid.begin(), grid.end());
  for (const Bytes bytes : measured_sizes(measured, collective, shapes)) sizes.insert(bytes);
  return {sizes.begin(), sizes.end()};
}

// Each shape's share of the application's time at this size; empty when it spends none here.
std::vector<double> time_shares(const Focus& focus, Collective collective,
                                const std::vector<Shape>& shapes, Bytes bytes) {
  std::vector<double> shares;
  double total = 0;
  for (const auto& shape : shapes) {
    const auto above = focus.upper_bound({collective, shape, bytes});
    const bool covers =
        above != focus.begin() && std::prev(above)->first.collective == collective &&
        std::prev(above)->first.shape == shape && bytes <= 2 * std::prev(above)->first.bytes;
    shares.push_back(covers ? std::prev(above)->second : 0);
    total += shares.back();
  }
  if (total == 0) return {};
  for (double& share : shares) share /= total;
  return shares;
}

std::vector<Decision> decisions_from(std::vector<Evidence> evidence, Collective collective,
                                     Trust trust) {
  const std::vector<Choice> choices =
      trust == Trust::confident ? smooth_without_losses(evidence) : smooth(evidence);
  std::vector<Decision> decisions;
  std::vector<double> gains;
  for (size_t i = 0; i < evidence.size(); ++i) {
    const bool keeps = choices[i].is_default();
    const Estimate estimate =
        keeps ? Estimate{0, Origin::site_default} : evidence[i].admissible.at(choices[i]);
    const Decision next{evidence[i].bytes, choices[i], estimate.origin, 1,
                        keeps ? evidence[i].reason : Reason::none};
    if (decisions.empty() ||
        std::tie(next.choice, next.origin, next.reason) !=
            std::tie(decisions.back().choice, decisions.back().origin, decisions.back().reason)) {
      decisions.push_back(next);
      gains.clear();
    }
    gains.push_back(estimate.expected());
    const auto speedup = [](double gain) { return round_to_digits(std::exp(gain), 3); };
    decisions.back().speedup = speedup(mean(gains));
    if (estimate.origin != Origin::predicted) continue;
    const auto [low, high] = interval_around(evidence, choices, i);
    decisions.back().interval = {speedup(std::min(low, mean(gains))),
                                 speedup(std::max(high, mean(gains)))};
  }
  if (!decisions.back().choice.is_default() && collective != Collective::barrier) {
    decisions.push_back({policy::reach_of_a_timing * evidence.back().bytes,
                         {},
                         Origin::site_default,
                         1,
                         Reason::unfamiliar_size});
  }
  decisions[0].from_bytes = 0;
  return decisions;
}

bool shapes_disagree(const std::vector<std::vector<Evidence>>& by_shape) {
  return std::any_of(by_shape.begin(), by_shape.end(),
                     [&](const auto& other) { return smooth(other) != smooth(by_shape[0]); });
}

// The rank counts that are decided as one, each with the shapes that speak for it.
std::vector<std::pair<RankBlock, std::vector<Shape>>> rank_ranges(const TimeTable& table,
                                                                  Collective collective,
                                                                  const TuningOptions& options) {
  const std::set<Shape> focused = shapes_in(options.focus, collective);
  const std::set<Shape> measured = shapes_in(table, collective);
  std::set<Shape> known = focused;
  for (const auto& shape : measured) {
    if (contains(shapes_for(shape.ranks, options, focused), shape)) known.insert(shape);
  }
  const std::set<int> starts = range_starts(options.layout, known);
  std::vector<std::pair<RankBlock, std::vector<Shape>>> ranges;
  for (auto start = starts.begin(); start != starts.end() && std::next(start) != starts.end();
       ++start) {
    const RankBlock block{*start, *std::next(start) - 1};
    // Odd, since an even count hides the fall-backs that odd ones meet.
    const int typical = std::min(((block.min_ranks + block.max_ranks) / 2) | 1, block.max_ranks);
    std::vector<Shape> shapes = shapes_for(typical, options, focused);
    // han's step between nodes follows the rule for that many ranks too.
    if (const Shape leaders{typical, typical};
        typical == options.layout.nodes && !contains(shapes, leaders) && measured.contains(leaders))
      shapes.push_back(leaders);
    ranges.emplace_back(block, shapes);
  }
  return ranges;
}

std::vector<std::vector<Evidence>> evidence_by_shape(Posterior& posterior, Collective collective,
                                                     const std::vector<Shape>& shapes,
                                                     const std::vector<Bytes>& sizes,
                                                     const TuningOptions& options) {
  std::vector<std::vector<Evidence>> by_shape;
  for (const auto& shape : shapes) {
    EvidenceRules rules = options.rules;
    for (const int per_node : options.layout.ranks_per_node)
      rules.fullest_node = shape.fits(per_node) ? per_node : rules.fullest_node;
    by_shape.push_back(gather_evidence(posterior, collective, shape, sizes, rules));
  }
  return by_shape;
}

std::vector<Evidence> combined(const std::vector<std::vector<Evidence>>& by_shape,
                               Collective collective, const std::vector<Shape>& shapes,
                               const Focus& focus) {
  std::vector<Evidence> evidence;
  for (size_t i = 0; i < by_shape[0].size(); ++i) {
    std::vector<Evidence> at_size;
    for (const auto& list : by_shape) at_size.push_back(list[i]);
    evidence.push_back(
        combine_shapes(at_size, time_shares(focus, collective, shapes, at_size[0].bytes)));
  }
  return evidence;
}

std::vector<RankBlock> all_default(const Layout& layout, Reason reason) {
  if (layout.ranks() < 2) return {};
  return {{2, layout.ranks(), {{0, {}, Origin::site_default, 1, reason}}}};
}

// A forced algorithm takes no parameters from us, and would take on those that the site has set.
std::vector<Choice> choices_to_force(const Machine& machine, Collective collective) {
  if (contains(machine.stack.forced, name_of(collective)) &&
      (!site_only_forces(machine, collective) ||
       choice_of(collective, find_rule(machine.site_rules, collective, 2, 0)).has_parameters()))
    return {};
  std::vector<Choice> choices = tuned_choices(collective, openmpi_of(machine));
  std::erase_if(choices, [&](const Choice& choice) {
    return choice.has_parameters() ||
           (machine.stack.alltoall_max_requests && limits_requests(collective, choice.algorithm));
  });
  return choices;
}

// It also serves the rank counts between the measured ones, so those must span the layout.
std::vector<RankBlock> decide_forced(Posterior& posterior, Collective collective,
                                     const TuningOptions& options) {
  std::vector<RankBlock> blocks;
  std::vector<std::vector<Evidence>> ranges;
  for (const auto& [block, shapes] : rank_ranges(posterior.table(), collective, options)) {
    const std::vector<Bytes> sizes = measured_sizes(posterior.table(), collective, shapes);
    blocks.push_back(block);
    ranges.emplace_back();
    if (sizes.empty()) continue;
    ranges.back() = combined(evidence_by_shape(posterior, collective, shapes, sizes, options),
                             collective, shapes, {});
  }
  const auto measured =
      std::count_if(ranges.begin(), ranges.end(), [](const auto& sizes) { return !sizes.empty(); });
  const bool spans_layout =
      !ranges.empty() &&
      (measured == std::ssize(ranges) ||
       (options.rules.trust != Trust::measured && measured > 1 && !ranges.back().empty()));
  const std::vector<Decision> decisions =
      spans_layout ? one_algorithm_from(ranges, choices_to_force(posterior.machine(), collective))
                   : std::vector<Decision>{};
  if (decisions.empty()) return all_default(options.layout, Reason::only_in_fast);
  for (size_t i = 0; i < blocks.size(); ++i) blocks[i].sizes = {decisions[i]};
  return blocks;
}

}  // namespace

bool can_only_be_forced(const Machine& machine, Collective collective, const EvidenceRules& rules) {
  // A JSON rule ends at the largest signed size, and an ignored count of -1 takes one rank past it.
  if (facts_of(collective).keyed_by_ignored_arguments && openmpi_of(machine) >= openmpi_6)
    return true;
  return rule_needs_valid_types(machine, collective) && !rules.assumes(Assumption::valid_types);
}

std::vector<RankBlock> decide_collective(Posterior& posterior, Collective collective,
                                         const TuningOptions& options, Strings& notes) {
  if (!takes_rules(collective)) return all_default(options.layout, Reason::no_safe_rule);
  posterior.prepare_for(options.layout.nodes);
  if (can_only_be_forced(posterior.machine(), collective, options.rules))
    return decide_forced(posterior, collective, options);
  const Focus weights = options.may_trade ? options.focus : Focus{};
  const bool is_focused = !shapes_in(weights, collective).empty();
  std::vector<RankBlock> blocks;
  for (auto [block, shapes] : rank_ranges(posterior.table(), collective, options)) {
    const auto by_shape = evidence_by_shape(
        posterior, collective, shapes, sizes_for(collective, shapes, posterior.table()), options);
    const std::vector<Evidence> evidence = combined(by_shape, collective, shapes, weights);
    if (is_focused && shapes_disagree(by_shape)) {
      notes.push_back(
          fmt::format("{} on {} ranks runs in {} shapes that want different algorithms; they are "
                      "weighed by the application's time",
                      name_of(collective), shapes[0].ranks, shapes.size()));
    }
    block.sizes = takes_one_rule(collective)
                      ? std::vector{one_rule_from(evidence)}
                      : decisions_from(evidence, collective, options.rules.trust);
    blocks.push_back(std::move(block));
  }
  return blocks;
}

}  // namespace hatmpi
