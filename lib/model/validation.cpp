#include "model/validation.hpp"

#include <cmath>

#include "machine/site_defaults.hpp"
#include "policy/policy.hpp"

namespace hatmpi {
namespace {

// The fastest choice that is sure to gain. The default's forecast is the last.
template <typename IsSure>
Validation::Outcome outcome_in(const Example& example, std::span<const Forecast> forecasts,
                               const IsSure& is_sure) {
  const auto& [cell, choices] = example.query;
  std::optional<size_t> best;
  for (size_t i = 0; i < choices.size(); ++i) {
    if (choices[i].component != Component::tuned ||
        !is_writable(cell.collective, choices[i], openmpi_of(*example.machine), true) ||
        agreed_gain(forecasts[i], forecasts.back()) < policy::least_agreed_gain ||
        !is_sure(choices[i]))
      continue;
    if (!best || forecasts[i].log_time < forecasts[*best].log_time) best = i;
  }
  if (!best) return {};
  return {forecasts.back().log_time - forecasts[*best].log_time,
          example.default_log_time.value() - example.log_times[*best]};
}

bool gains_without_harm(const Validation::BySite& by_site) {
  double loss_share = 0;
  double total = 0;
  for (const auto& [site, outcomes] : by_site) {
    const auto cells = static_cast<double>(outcomes.size());
    double gain = 0;
    for (const auto& outcome : outcomes) {
      gain += outcome.realised / cells;
      if (outcome.realised < -std::log(policy::serious_slowdown)) loss_share += 1 / cells;
    }
    if (gain < -policy::tolerated_site_loss) return false;
    total += gain;
  }
  return by_site.size() >= 2 && total > 0 &&
         loss_share <= policy::tolerated_loss_share * static_cast<double>(by_site.size());
}

// The share is of all cells together, as that of a site with a handful is mostly noise. The
// interval must hold for any site, so there each counts the same.
Claims claims_from(const Validation::BySite& changed) {
  if (changed.size() < 2) return {};
  Validation::Outcome total;
  std::multimap<double, double> weight_by_part;
  for (const auto& [site, outcomes] : changed) {
    Validation::Outcome at_site;
    for (const auto& [predicted, realised] : outcomes) {
      at_site.predicted += predicted;
      at_site.realised += realised;
      weight_by_part.emplace(realised / predicted,
                             1 / static_cast<double>(outcomes.size() * changed.size()));
    }
    total.predicted += at_site.predicted;
    // One site's luck must not make up for another's shortfall.
    total.realised += std::min(at_site.realised, at_site.predicted);
  }
  const double share = std::max(total.realised / total.predicted, 0.1);
  const auto quantile = [&](double wanted) {
    auto entry = weight_by_part.begin();
    for (double below = entry->second; below < wanted; below += entry->second) ++entry;
    return entry->first;
  };
  return {round_to_digits(share, 3),
          round_to_digits(std::min(quantile(policy::tail_of_an_interval), share), 3),
          round_to_digits(std::max(quantile(1 - policy::tail_of_an_interval), share), 3)};
}

}  // namespace

void Validation::add(const Learner& learner, const std::vector<const Example*>& unseen) {
  std::map<const Machine*, std::vector<const Example*>> by_machine;
  for (const auto* example : unseen) {
    if (example->default_log_time) by_machine[example->machine].push_back(example);
  }
  for (const auto& entry : by_machine) {
    const Machine& machine = *entry.first;
    std::vector<Query> queries;
    for (const auto* example : entry.second) {
      queries.push_back(example->query);
      queries.back().choices.push_back(priced_default(machine, example->query.cell));
    }
    const auto all = forecasts_of({&learner, 1}, machine, queries);
    size_t next = 0;
    for (const auto* example : entry.second) {
      const Cell& cell = example->query.cell;
      const auto forecasts = std::span(all).subspan(next, example->query.choices.size() + 1);
      next += forecasts.size();
      agreed_[reach_of(cell)][machine.site].push_back(
          outcome_in(*example, forecasts, [](const Choice&) { return true; }));
      clear_[reach_of(cell)][machine.site].push_back(
          outcome_in(*example, forecasts, [&](const Choice& choice) {
            return learner.clear_gain(machine, cell, choice, priced_default(machine, cell)) >=
                   policy::least_agreed_gain;
          }));
    }
  }
}

void Validation::judge(std::map<Reach, Experience>& experience) const {
  for (const auto& [reach, by_site] : agreed_) {
    BySite changed;
    for (const auto& [site, outcomes] : by_site) {
      for (const auto& outcome : outcomes) {
        if (outcome.predicted > 0) changed[site].push_back(outcome);
      }
    }
    Experience& seen = experience.at(reach);
    seen.carries_over = gains_without_harm(by_site);
    seen.clear_physics_carries_over = gains_without_harm(clear_.at(reach));
    seen.claims = claims_from(changed);
  }
}

}  // namespace hatmpi
