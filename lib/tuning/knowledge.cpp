#include "tuning/knowledge.hpp"

#include <cmath>

#include "dataset/statistics.hpp"
#include "machine/site_defaults.hpp"

namespace hatmpi {
namespace {

// The work grows with the cube of the observations, and far ones add little.
constexpr size_t enough_observations = 160;
constexpr size_t most_observations = 480;

// The model's error in log time, before its learners' disagreement is added.
constexpr double usual_doubt = 0.2;
constexpr double foreign_fabric_doubt = 0.35;
constexpr double component_doubt = 0.6;

double distance_between(const Shape& a, const Shape& b) {
  return std::abs(std::log2(1.0 * a.ranks / b.ranks)) +
         0.5 * std::abs(std::log2(1.0 * a.ranks_per_node() / b.ranks_per_node())) +
         ((a.nodes > 1) != (b.nodes > 1) ? 1.5 : 0);
}

}  // namespace

Knowledge::Knowledge(const Model& model, const Machine& machine, std::vector<Measurement> rows)
    : model_(model), machine_(machine), table_(tabulate(rows)) {
  for (auto& row : rows) rows_[row.cell].push_back(std::move(row));
}

void Knowledge::learn(const std::vector<Measurement>& rows) {
  for (const auto& row : rows) {
    rows_[row.cell].push_back(row);
    for (auto& [cell, times] : tabulate(rows_[row.cell])) table_[cell] = std::move(times);
  }
}

const Timing* Knowledge::timing(const Cell& cell, const Choice& choice) const {
  const auto times = table_.find(cell);
  if (times == table_.end()) return nullptr;
  if (choice.is_default()) return default_timing(machine_, cell, times->second);
  const auto found = times->second.find(choice);
  return found != times->second.end() ? &found->second : nullptr;
}

// The model knows only tuned's algorithms. For anything else, tuned's default is the first guess.
void Knowledge::forecast(const std::vector<Query>& queries) {
  std::vector<Query> missing;
  std::vector<Forecast*> places;
  for (const auto& query : queries) {
    Query unknown{query.cell, {}};
    for (const auto& choice : query.choices) {
      const auto [entry, added] = forecasts_.try_emplace({query.cell, choice});
      if (!added) continue;
      unknown.choices.push_back(
          choice.component == Component::tuned ? choice : tuned_default(machine_, query.cell));
      places.push_back(&entry->second);
    }
    if (!unknown.choices.empty()) missing.push_back(std::move(unknown));
  }
  if (missing.empty()) return;
  auto forecasts = model_.collectives_for(machine_).forecast(machine_, missing);
  for (size_t i = 0; i < places.size(); ++i) *places[i] = std::move(forecasts[i]);
}

const Forecast& Knowledge::forecast_of(const Cell& cell, const Choice& choice) const {
  return forecasts_.at({cell, choice});
}

PriorPoint Knowledge::prior_of(const Cell& cell, const Choice& choice) const {
  const Forecast& forecast = forecast_of(cell, choice);
  PriorPoint point{cell, choice.is_default() ? default_choice(machine_, cell) : choice,
                   forecast.log_time};
  const bool foreign = model_.doubt_about(machine_, cell) == Doubt::unfamiliar_fabric;
  point.doubt = point.runs.component != Component::tuned
                    ? component_doubt
                    : std::hypot(foreign ? foreign_fabric_doubt : usual_doubt,
                                 std::min(standard_deviation(forecast.votes), 0.3));
  return point;
}

std::vector<Query> Knowledge::measured_near(Collective collective, const Shape& shape) const {
  std::map<std::pair<double, Shape>, std::vector<Query>> by_distance;
  for (auto entry = table_.lower_bound({collective});
       entry != table_.end() && entry->first.collective == collective; ++entry) {
    const auto& [cell, times] = *entry;
    Query query{cell, {}};
    for (const auto& timed : times) {
      if (hazard_of(collective, timed.first) != Hazard::two_ranks_only)
        query.choices.push_back(timed.first);
    }
    by_distance[{distance_between(shape, cell.shape), cell.shape}].push_back(std::move(query));
  }
  std::vector<Query> near;
  size_t points = 0;
  size_t shapes = 0;
  for (const auto& entry : by_distance) {
    if (points >= enough_observations && shapes >= 2) break;
    ++shapes;
    for (const auto& query : entry.second) points += query.choices.size();
    append(near, entry.second);
  }
  const size_t stride = points / most_observations + 1;
  size_t index = 0;
  std::erase_if(near, [&](const Query&) { return index++ % stride != 0; });
  return near;
}

std::vector<Outlook> Knowledge::outlook(const std::vector<Query>& queries) {
  if (queries.empty()) return {};
  const auto near = measured_near(queries[0].cell.collective, queries[0].cell.shape);
  forecast(near);
  forecast(queries);
  std::vector<Observation> observations;
  for (const auto& query : near) {
    for (const auto& choice : query.choices) {
      const Timing& seen = table_.at(query.cell).at(choice);
      const double error =
          seen.origin == Origin::simulated ? std::hypot(seen.error, 0.15) : seen.error;
      // An unknown release's default could be any algorithm, so it says nothing about its
      // neighbours.
      if (choice.is_default() && !machine_.stack.openmpi) continue;
      observations.push_back({prior_of(query.cell, choice), std::log(seen.time_us), error});
    }
  }
  std::vector<std::vector<PriorPoint>> cells;
  std::vector<Outlook> outlooks;
  for (const auto& query : queries) {
    cells.emplace_back();
    outlooks.push_back({query.cell, query.choices});
    for (const auto& choice : query.choices) {
      cells.back().push_back(prior_of(query.cell, choice));
      outlooks.back().forecasts.push_back(&forecast_of(query.cell, choice));
    }
  }
  auto beliefs = update_beliefs(observations, cells);
  for (size_t i = 0; i < outlooks.size(); ++i) outlooks[i].belief = std::move(beliefs[i]);
  return outlooks;
}

}  // namespace hatmpi
