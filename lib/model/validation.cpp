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
          example.default_log_time.value() - example.log_times[*best], example.machine, cell.shape,
          choices[*best]};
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

// Neighbouring sizes with one choice make a rule, whose gains are the means of theirs.
std::vector<Validation::Outcome> rules_in(const std::vector<Validation::Outcome>& cells) {
  std::vector<Validation::Outcome> rules;
  for (auto first = cells.begin(); first != cells.end();) {
    const auto end = std::find_if(first, cells.end(), [&](const Validation::Outcome& cell) {
      return std::tie(cell.machine, cell.shape, cell.choice) !=
             std::tie(first->machine, first->shape, first->choice);
    });
    Validation::Outcome rule;
    const auto count = static_cast<double>(end - first);
    for (; first != end; ++first) {
      rule.predicted += first->predicted / count;
      rule.realised += first->realised / count;
    }
    if (rule.predicted > 0) rules.push_back(rule);
  }
  return rules;
}

// The share is of all cells together, as that of a site with a handful is mostly noise. The
// interval must hold for any site, so there each counts the same.
Claims held_out_claims(const Validation::BySite& by_site) {
  Validation::Outcome total;
  std::vector<std::vector<Validation::Outcome>> changed;
  for (const auto& [site, outcomes] : by_site) {
    Validation::Outcome at_site;
    for (const auto& outcome : outcomes) {
      at_site.predicted += outcome.predicted;
      at_site.realised += outcome.realised;
    }
    total.predicted += at_site.predicted;
    // One site's luck must not make up for another's shortfall.
    total.realised += std::min(at_site.realised, at_site.predicted);
    if (at_site.predicted > 0) changed.push_back(rules_in(outcomes));
  }
  if (changed.size() < 2) return {};
  std::vector<TriedPrediction> tried;
  for (const auto& rules : changed) {
    for (const auto& rule : rules)
      tried.push_back({rule.predicted, rule.realised, 1 / static_cast<double>(rules.size())});
  }
  return claims_from(tried, std::max(total.realised / total.predicted, 0.1)).value_or(Claims{});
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
    Experience& seen = experience.at(reach);
    seen.carries_over = gains_without_harm(by_site);
    seen.clear_physics_carries_over = gains_without_harm(clear_.at(reach));
    seen.claims = held_out_claims(by_site);
  }
}

}  // namespace hatmpi
