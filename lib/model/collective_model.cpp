#include "model/collective_model.hpp"

#include <cmath>
#include <set>

#include "machine/site_defaults.hpp"
#include "policy/policy.hpp"

namespace hatmpi {
namespace {

constexpr size_t most_site_groups = 4;

using Reach = std::pair<Collective, bool>;
Reach reach_of(const Cell& cell) { return {cell.collective, cell.shape.nodes > 1}; }

struct Record {
  int cells = 0;
  int losses = 0;
  double log_gain = 0;
};

// What acting on the learner's confident predictions would have gained in the cell.
std::optional<double> confident_gain(const Example& example, std::span<const Forecast> forecasts) {
  const auto& choices = example.query.choices;
  const Choice usual = tuned_default(*example.machine, example.query.cell);
  const auto reference =
      static_cast<size_t>(std::find(choices.begin(), choices.end(), usual) - choices.begin());
  if (!example.default_log_time) return std::nullopt;
  std::optional<size_t> best;
  for (size_t i = 0; i < choices.size(); ++i) {
    if (i == reference ||
        !is_writable(example.query.cell.collective, choices[i], openmpi_of(*example.machine), true))
      continue;
    if (agreed_gain(forecasts[i], forecasts.back()) < policy::least_agreed_gain) continue;
    if (!best || forecasts[i].log_time < forecasts[*best].log_time) best = i;
  }
  return best ? *example.default_log_time - example.log_times[*best] : 0;
}

void validate(const Learner& learner, const std::vector<const Example*>& unseen,
              std::map<Reach, std::map<std::string, Record>>& records) {
  std::map<const Machine*, std::vector<const Example*>> by_machine;
  for (const auto* example : unseen) by_machine[example->machine].push_back(example);
  for (const auto& [machine, examples] : by_machine) {
    std::vector<Query> queries;
    for (const auto* example : examples) {
      queries.push_back(example->query);
      queries.back().choices.push_back(tuned_default(*machine, example->query.cell));
    }
    const auto forecasts = CollectiveModel{{learner}}.forecast(*machine, queries);
    size_t next = 0;
    for (const auto* example : examples) {
      const size_t count = example->query.choices.size() + 1;
      const auto gain = confident_gain(*example, std::span(forecasts).subspan(next, count));
      next += count;
      if (!gain) continue;
      Record& record = records[reach_of(example->query.cell)][machine->site];
      record = {record.cells + 1,
                record.losses + (*gain < -std::log(policy::serious_slowdown) ? 1 : 0),
                record.log_gain + *gain};
    }
  }
}

bool carries_over(const std::map<std::string, Record>& by_site) {
  double loss_share = 0;
  double gain = 0;
  for (const auto& [site, record] : by_site) {
    if (record.log_gain / record.cells < -policy::tolerated_site_loss) return false;
    loss_share +=
        static_cast<double>(record.losses) / record.cells / static_cast<double>(by_site.size());
    gain += record.log_gain;
  }
  return by_site.size() >= 2 && gain > 0 && loss_share <= policy::tolerated_loss_share;
}

void note_coverage(const std::vector<Example>& examples, CollectiveModel& model) {
  for (const auto& example : examples) {
    const Cell& cell = example.query.cell;
    Coverage& seen = model.coverage[reach_of(cell)];
    if (!contains(seen.sites, example.machine->site)) seen.sites.push_back(example.machine->site);
    seen.max_ranks = std::max(seen.max_ranks, cell.shape.ranks);
    seen.max_ranks_per_node = std::max(seen.max_ranks_per_node, cell.shape.ranks_per_node());
    seen.max_bytes = std::max(seen.max_bytes, cell.bytes);
    if (const auto rate = example.machine->fabric.rate_gbps) {
      model.min_rate_gbps = model.min_rate_gbps > 0 ? std::min(model.min_rate_gbps, *rate) : *rate;
      model.max_rate_gbps = std::max(model.max_rate_gbps, *rate);
    }
  }
}

}  // namespace

double agreed_gain(const Forecast& candidate, const Forecast& reference) {
  double gain = reference.log_time - candidate.log_time;
  for (size_t i = 0; i < candidate.ensemble.size(); ++i)
    gain = std::min(gain, reference.ensemble[i] - candidate.ensemble[i]);
  return gain;
}

std::vector<Forecast> CollectiveModel::forecast(const Machine& machine,
                                                std::span<const Query> queries) const {
  FeatureTable features{collective_features()};
  const Physics textbook = physics_of(machine);
  for (const auto& query : queries) add_features(textbook, query, features);
  std::vector<Forecast> forecasts(features.rows());
  for (const auto& learner : learners) {
    const auto physical = physical_log_times(physics_of(machine, learner.factors), queries);
    const auto corrections = predict_sum(learner.trees, features);
    for (size_t i = 0; i < forecasts.size(); ++i) {
      if (forecasts[i].ensemble.empty()) forecasts[i].log_time = physical[i] + corrections[i];
      forecasts[i].ensemble.push_back(physical[i] + corrections[i]);
      forecasts[i].ensemble.push_back(physical[i]);
    }
  }
  return forecasts;
}

Reason CollectiveModel::reason_to_distrust(const Machine& machine, const Cell& cell) const {
  const auto rate = machine.fabric.rate_gbps;
  if (rate && max_rate_gbps > 0 &&
      (*rate * policy::extrapolation_factor < min_rate_gbps ||
       *rate > max_rate_gbps * policy::extrapolation_factor)) {
    return Reason::unfamiliar_fabric;
  }
  const auto found = coverage.find(reach_of(cell));
  if (found == coverage.end()) return Reason::not_validated;
  const Coverage& seen = found->second;
  if (!seen.carries_over && !contains(seen.sites, machine.site)) return Reason::not_validated;
  // What ranks on a node share is learnt from every collective, through the common constants.
  int densest = 0;
  for (const auto& entry : coverage) densest = std::max(densest, entry.second.max_ranks_per_node);
  if (cell.shape.ranks > seen.max_ranks * policy::extrapolation_factor ||
      cell.shape.ranks_per_node() > policy::density_extrapolation_factor * densest) {
    return Reason::unfamiliar_shape;
  }
  return cell.bytes > seen.max_bytes ? Reason::unfamiliar_size : Reason::none;
}

CollectiveModel train_collective_model(const CollectiveModel& start,
                                       const std::vector<const Dataset*>& datasets, int seed) {
  const std::vector<Example> examples = examples_from(datasets);
  if (examples.empty()) return start;
  CollectiveModel model = start;
  note_coverage(examples, model);
  std::vector<const Example*> all;
  std::set<std::string> sites;
  for (const auto& example : examples) {
    all.push_back(&example);
    sites.insert(example.machine->site);
  }
  if (!start.learners.empty()) {
    for (auto& learner : model.learners) learner = fit_learner(learner, all, seed);
    return model;
  }
  model.learners.push_back(fit_learner({}, all, seed));
  const size_t groups = sites.size() > 1 ? std::min(sites.size(), most_site_groups) : 0;
  std::map<Reach, std::map<std::string, Record>> records;
  for (size_t group = 0; group < groups; ++group) {
    std::vector<const Example*> seen;
    std::vector<const Example*> unseen;
    for (const auto* example : all) {
      const auto index =
          static_cast<size_t>(std::distance(sites.begin(), sites.find(example->machine->site)));
      (index % groups == group ? unseen : seen).push_back(example);
    }
    model.learners.push_back(fit_learner({}, seen, seed));
    validate(model.learners.back(), unseen, records);
  }
  for (const auto& [reach, by_site] : records)
    model.coverage[reach].carries_over = carries_over(by_site);
  return model;
}

}  // namespace hatmpi
