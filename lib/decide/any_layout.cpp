#include "decide/any_layout.hpp"

#include "decide/candidates.hpp"
#include "decide/changes.hpp"
#include "machine/site_defaults.hpp"
#include "openmpi/algorithm_cost.hpp"
#include "policy/policy.hpp"

namespace hatmpi {
namespace {

// Neighbouring layouts behave alike, and each costs a prediction.
constexpr int step_between_layouts = 4;

std::set<Shape> other_shapes(const Change& rule, const Layout& layout, int timed_nodes) {
  std::set<Shape> shapes;
  const int typical = std::min(((rule.min_ranks + rule.max_ranks) / 2) | 1, rule.max_ranks);
  std::vector<int> densities = layout.ranks_per_node;
  for (int per_node = divide_up(typical, layout.nodes); per_node < layout.densest();
       per_node *= step_between_layouts)
    densities.push_back(per_node);
  for (const int per_node : densities) {
    const Shape shape = Shape::packed(typical, per_node);
    if (!shape.fits(layout.densest()) && shape.nodes > timed_nodes && shape.nodes <= layout.nodes)
      shapes.insert(shape);
  }
  return shapes;
}

// Where han is in charge, only the ranges that it was compared with are taken from it.
bool is_left_to_han(const Machine& machine, const Change& rule, const Shape& shape,
                    const Layout& layout) {
  return component_in_charge(machine, {rule.collective, shape, rule.from_bytes}) ==
             Component::han &&
         std::none_of(layout.ranks_per_node.begin(), layout.ranks_per_node.end(),
                      [&](int per_node) { return per_node > 1 && rule.min_ranks > per_node; });
}

// Each stands for the sizes up to the next.
std::vector<Bytes> sizes_of(const Change& rule) {
  std::vector<Bytes> sizes;
  for (const Bytes bytes :
       size_grid(rule.collective, std::min(rule.to_bytes - 1, policy::largest_predicted_bytes))) {
    if (bytes >= rule.from_bytes) sizes.push_back(bytes);
  }
  return sizes.empty() ? std::vector{rule.from_bytes} : sizes;
}

bool may_lose(const Posterior& posterior, const CellPosterior& prediction) {
  const Cell& cell = prediction.cell;
  const Choice& choice = prediction.choices[1];
  const Timing* usual = posterior.timing(cell, {});
  if (const Timing* timing = posterior.timing(cell, choice); usual != nullptr && timing != nullptr)
    return usual->time_us / timing->time_us < policy::tolerated_speedup;
  if (choice == default_choice(posterior.machine(), cell)) return false;
  if (choice.component != Component::tuned || !has_cost(cell.collective, choice) ||
      !Model::can_predict(posterior.machine(), cell))
    return true;
  const auto& means = prediction.log_times.means;
  return std::min(means[0] - means[1],
                  agreed_gain(*prediction.forecasts[1], *prediction.forecasts[0])) <
         policy::least_gain_of_a_tie;
}

// The parts of the rule that may lose on that shape.
std::vector<Change> losses_on(const Shape& shape, const Change& rule, Posterior& posterior) {
  const std::vector<Bytes> sizes = sizes_of(rule);
  std::vector<Query> queries;
  for (const Bytes bytes : sizes) {
    queries.push_back({{rule.collective, shape, bytes},
                       {{}, after_fallbacks(rule.collective, rule.choice, shape.ranks, bytes)}});
  }
  const std::vector<CellPosterior> predictions =
      posterior.predict(queries, posterior.agreement(reach_of(queries[0].cell)));
  std::vector<Change> losses;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (!may_lose(posterior, predictions[i])) continue;
    Change& part = losses.emplace_back(rule);
    if (takes_one_rule(rule.collective)) break;
    if (i > 0) part.from_bytes = sizes[i];
    if (i + 1 < sizes.size()) part.to_bytes = sizes[i + 1];
  }
  return losses;
}

}  // namespace

Tuning for_any_layout(const Model& model, const Dataset& dataset, Tuning tuning,
                      const std::vector<int>& layouts, int timed_nodes) {
  tuning.layout.ranks_per_node = layouts;
  const Machine machine = tuning.running();
  Posterior posterior(model, machine, dataset.measurements);
  std::vector<Change> losses;
  for (const Change& rule : changes_in(tuning)) {
    // A count of messages is the same in every layout.
    if (!rule.is_rule() ||
        tuning.decision_for(rule.collective, rule.min_ranks, rule.from_bytes).origin ==
            Origin::counted)
      continue;
    for (const Shape& shape : other_shapes(rule, tuning.layout, timed_nodes)) {
      if (is_left_to_han(machine, rule, shape, tuning.layout) &&
          !tuning.forced.contains(rule.collective))
        continue;
      posterior.prepare_for(tuning.layout.nodes);
      append(losses, losses_on(shape, rule, posterior));
    }
  }
  // Without hcoll, the sizes that lose their rule would run what nothing has judged.
  if (!losses.empty()) losses.insert(losses.end(), tuning.hcoll.begin(), tuning.hcoll.end());
  for (const Change& loss : losses) withdraw(tuning, loss, Reason::layouts_disagree);
  return tuning;
}

}  // namespace hatmpi
