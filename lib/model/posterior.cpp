#include "model/posterior.hpp"

#include <cmath>
#include <numbers>
#include <set>

#include "machine/site_defaults.hpp"
#include "numerics/statistics.hpp"
#include "openmpi/algorithm_cost.hpp"
#include "policy/policy.hpp"

namespace hatmpi {
namespace {

// The work grows with the cube of the observations, and far ones add little.
constexpr size_t enough_observations = 160;
constexpr size_t most_observations = 480;
constexpr size_t most_cells_to_score = 400;

// The model's error in log time, before its learners' disagreement is added.
constexpr double usual_deviation = 0.2;
constexpr double foreign_fabric_deviation = 0.35;
constexpr double han_deviation = 0.45;
constexpr double component_deviation = 0.6;
constexpr double simulation_deviation = 0.15;

double distance_between(const Shape& a, const Shape& b) {
  return std::abs(std::log2(1.0 * a.ranks / b.ranks)) +
         0.5 * std::abs(std::log2(1.0 * a.ranks_per_node() / b.ranks_per_node())) +
         ((a.nodes > 1) != (b.nodes > 1) ? 1.5 : 0);
}

// Nearest first. Only so many are looked at on either side, so that the work does not grow with the
// dataset.
std::set<std::pair<double, Shape>> shapes_near(const TimeTable& table, Collective collective,
                                               const Shape& shape) {
  std::set<std::pair<double, Shape>> found;
  const auto all = cells_of(table, collective);
  auto above = table.lower_bound({collective, shape});
  auto below = above;
  for (size_t i = 0; i < enough_observations / 2; ++i) {
    if (above != all.end()) {
      const Shape next = above->first.shape;
      found.emplace(distance_between(shape, next), next);
      above = cells_of(table, collective, next).end();
    }
    if (below != all.begin()) {
      const Shape next = std::prev(below)->first.shape;
      found.emplace(distance_between(shape, next), next);
      below = cells_of(table, collective, next).begin();
    }
  }
  return found;
}

}  // namespace

Posterior::Posterior(const Model& model, const Machine& machine, std::vector<Measurement> rows)
    : model_(model), machine_(machine), table_(tabulate(rows)) {
  for (auto& row : rows) {
    ++row_counts_[row.cell.collective];
    measured_nodes_ = std::max(measured_nodes_, row.cell.shape.nodes);
    rows_[row.cell].push_back(std::move(row));
  }
}

void Posterior::learn(const std::vector<Measurement>& rows) {
  for (const auto& row : rows) {
    rows_[row.cell].push_back(row);
    ++row_counts_[row.cell.collective];
    measured_nodes_ = std::max(measured_nodes_, row.cell.shape.nodes);
    gains_.erase(row.cell.collective);
    agreements_.clear();
    foresights_.clear();
    smaller_jobs_.reset();
    for (auto& [cell, times] : tabulate(rows_[row.cell])) table_[cell] = std::move(times);
  }
}

void Posterior::prepare_for(int nodes) {
  if (fitted_ || rows_.empty() || nodes <= measured_nodes_) return;
  Dataset dataset{machine_};
  for (const auto& entry : rows_) append(dataset.measurements, entry.second);
  fitted_ = model_.fitted_to(dataset);
  forecasts_.clear();
  agreements_.clear();
}

const Timing* Posterior::timing(const Cell& cell, const Choice& choice) const {
  const auto times = table_.find(cell);
  if (times == table_.end()) return nullptr;
  if (choice.is_default()) return default_timing(machine_, cell, times->second);
  const auto found = times->second.find(choice);
  return found != times->second.end() ? &found->second : nullptr;
}

const MeasuredGains& Posterior::gains(Collective collective) {
  return gains_.try_emplace(collective, machine_, table_, collective).first->second;
}

const NoiseModel& Posterior::noise_of(const Cell& cell) {
  NoiseEstimate& estimate = noise_[cell.collective];
  const size_t rows = row_counts_[cell.collective];
  if (rows >= 2 * estimate.rows || gains_.contains(cell.collective)) {
    const MeasuredGains& measured = gains(cell.collective);
    estimate = {rows, {measured.noise({2, 1}), measured.noise({2, 2})}};
  }
  return estimate.by_reach.at(cell.shape.nodes > 1 ? 1 : 0);
}

void Posterior::forecast(const std::vector<Query>& queries) {
  std::vector<Query> missing;
  std::vector<Forecast*> places;
  for (const auto& query : queries) {
    Query unknown{query.cell, {}};
    std::vector<Choice> choices = query.choices;
    choices.emplace_back();
    for (const auto& choice : choices) {
      const auto [entry, added] = forecasts_.try_emplace({query.cell, choice});
      if (!added) continue;
      unknown.choices.push_back(choice.is_default() ? priced_default(machine_, query.cell)
                                : has_cost(query.cell.collective, choice)
                                    ? choice
                                    : tuned_default(machine_, query.cell));
      places.push_back(&entry->second);
    }
    if (!unknown.choices.empty()) missing.push_back(std::move(unknown));
  }
  if (missing.empty()) return;
  auto forecasts = forecasts_of(model().collectives_for(machine_).learners, machine_, missing);
  for (size_t i = 0; i < places.size(); ++i) *places[i] = std::move(forecasts[i]);
}

const Forecast& Posterior::forecast_of(const Cell& cell, const Choice& choice) const {
  return forecasts_.at({cell, choice});
}

std::vector<PriorPoint> Posterior::priors_of(const Query& query, const Agreement& agreement) const {
  const Cell& cell = query.cell;
  const double usual_log_time = forecast_of(cell, {}).log_time;
  const bool foreign = model().reason_to_distrust(machine_, cell) == Reason::unfamiliar_fabric;
  std::vector<PriorPoint> points;
  for (const auto& choice : query.choices) {
    const Forecast& forecast = forecast_of(cell, choice);
    const double gain = usual_log_time - forecast.log_time;
    PriorPoint& point = points.emplace_back(
        PriorPoint{cell, choice.is_default() ? default_choice(machine_, cell) : choice,
                   forecast.log_time + (gain - agreement.scaled(gain))});
    point.standard_deviation =
        !has_cost(cell.collective, point.runs) ? component_deviation
        : point.runs.component == Component::han
            ? han_deviation
            : std::hypot(foreign ? foreign_fabric_deviation : usual_deviation,
                         std::min(standard_deviation(forecast.ensemble), 0.3));
  }
  return points;
}

std::vector<Query> Posterior::measured_near(Collective collective, const Shape& shape) const {
  std::vector<Query> near;
  size_t points = 0;
  size_t shapes = 0;
  for (const auto& entry : shapes_near(table_, collective, shape)) {
    if (points >= enough_observations && shapes >= 2) break;
    ++shapes;
    for (const auto& [cell, times] : cells_of(table_, collective, entry.second)) {
      Query& query = near.emplace_back(Query{cell, {}});
      for (const auto& timed : times) {
        if (!is_for_two_ranks(collective, timed.first)) query.choices.push_back(timed.first);
      }
      points += query.choices.size();
    }
  }
  const size_t stride = points / most_observations + 1;
  size_t index = 0;
  std::erase_if(near, [&](const Query&) { return index++ % stride != 0; });
  return near;
}

// Each query holds the default and then the choices that were really timed beside it.
std::vector<Query> Posterior::compared_with_default(
    Stretch<TimeTable::const_iterator> cells) const {
  std::vector<Query> queries;
  const size_t stride =
      static_cast<size_t>(std::distance(cells.begin(), cells.end())) / most_cells_to_score + 1;
  size_t index = 0;
  for (const auto& [cell, times] : cells) {
    const Timing* usual = timing(cell, {});
    if (index++ % stride != 0 || usual == nullptr || usual->origin != Origin::measured ||
        !has_cost(cell.collective, default_choice(machine_, cell)))
      continue;
    Query query{cell, {Choice{}}};
    for (const auto& [choice, timed] : times) {
      if (choice.component == Component::tuned && !choice.has_parameters() &&
          has_cost(cell.collective, choice) && timed.origin == Origin::measured &&
          is_writable(cell.collective, choice, openmpi_of(machine_), true))
        query.choices.push_back(choice);
    }
    if (query.choices.size() > 1) queries.push_back(std::move(query));
  }
  return queries;
}

double Posterior::measured_gain(const Cell& cell, const Choice& choice) const {
  return std::log(timing(cell, {})->time_us / timing(cell, choice)->time_us);
}

const Agreement& Posterior::agreement(const Reach& reach) {
  const auto [entry, is_new] = agreements_.try_emplace(reach);
  if (!is_new) return entry->second;
  std::vector<Query> queries = compared_with_default(cells_of(table_, reach.first));
  std::erase_if(queries, [&](const Query& query) { return reach_of(query.cell) != reach; });
  forecast(queries);
  std::map<Choice, std::vector<TriedPrediction>> by_choice;
  for (const auto& [cell, choices] : queries) {
    for (const auto& choice : choices) {
      by_choice[choice].push_back(
          {forecast_of(cell, {}).log_time - forecast_of(cell, choice).log_time,
           measured_gain(cell, choice)});
    }
  }
  for (const auto& cells : by_choice) entry->second.add(cells.second);
  return entry->second;
}

Posterior Posterior::on_fewer_nodes_than(int nodes) const {
  std::vector<Measurement> rows;
  for (const auto& [cell, in_cell] : rows_) {
    if (cell.shape.nodes < nodes) append(rows, in_cell);
  }
  return {model_, machine_, std::move(rows)};
}

const Foresight& Posterior::foresight(Collective collective) {
  static const Foresight none;
  if (!fitted_) return none;
  const auto [entry, is_new] = foresights_.try_emplace(collective);
  Foresight& record = entry->second;
  if (!is_new) return record;
  for (const auto& [cell, times] : cells_of(table_, collective)) {
    if (cell.shape.nodes == measured_nodes_)
      record.job = std::max(record.job, cell.shape);
    else
      record.from_nodes = std::max(record.from_nodes, cell.shape.nodes);
  }
  if (record.from_nodes < 2 || record.job.nodes == 0) return record = {};
  if (!smaller_jobs_)
    smaller_jobs_ = std::make_unique<Posterior>(on_fewer_nodes_than(measured_nodes_));
  smaller_jobs_->prepare_for(measured_nodes_);
  std::map<Choice, std::vector<TriedPrediction>> by_choice;
  for (const auto& [cell, choices, forecasts, log_times] :
       smaller_jobs_->predict(compared_with_default(cells_of(table_, collective, record.job)),
                              smaller_jobs_->agreement({collective, true}))) {
    for (size_t i = 1; i < choices.size(); ++i)
      by_choice[choices[i]].push_back(
          {log_times.means[0] - log_times.means[i], measured_gain(cell, choices[i])});
  }
  record.claims = claims_from_series(by_choice);
  return record;
}

std::vector<CellPosterior> Posterior::predict(const std::vector<Query>& queries,
                                              const Agreement& agreement) {
  if (queries.empty()) return {};
  const auto near = measured_near(queries[0].cell.collective, queries[0].cell.shape);
  forecast(near);
  forecast(queries);
  std::vector<Observation> observations;
  for (const auto& query : near) {
    const auto& times = table_.at(query.cell);
    const std::vector<PriorPoint> priors = priors_of(query, agreement);
    for (size_t i = 0; i < priors.size(); ++i) {
      const Choice& choice = query.choices[i];
      const Timing& seen = times.at(choice);
      // An unknown release's default could be any algorithm, so it says nothing about its
      // neighbours.
      if (choice.is_default() && !machine_.stack.openmpi) continue;
      Observation& observation = observations.emplace_back(
          Observation{priors[i], std::log(seen.time_us),
                      std::hypot(seen.error, simulation_deviation), 0, choice});
      if (seen.origin == Origin::simulated) continue;
      // The noise is that of a gain, which holds two timings.
      const NoiseModel& noise = noise_of(query.cell);
      observation.error =
          std::max(seen.error, noise.independent / std::sqrt(2 * static_cast<double>(seen.rows)));
      observation.shared_error = noise.shared / std::numbers::sqrt2;
    }
  }
  std::vector<std::vector<PriorPoint>> cells;
  std::vector<CellPosterior> predictions;
  for (const auto& query : queries) {
    cells.push_back(priors_of(query, agreement));
    predictions.push_back({query.cell, query.choices});
    for (const auto& choice : query.choices)
      predictions.back().forecasts.push_back(&forecast_of(query.cell, choice));
  }
  auto distributions = condition_on(observations, cells);
  for (size_t i = 0; i < predictions.size(); ++i)
    predictions[i].log_times = std::move(distributions[i]);
  return predictions;
}

}  // namespace hatmpi
