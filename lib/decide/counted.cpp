#include "decide/counted.hpp"

#include <cmath>

#include "machine/site_defaults.hpp"
#include "openmpi/cliffs.hpp"
#include "policy/policy.hpp"

namespace hatmpi {

bool may_meet_a_cliff(const Machine& machine, const Cell& cell) {
  const auto& [collective, shape, bytes] = cell;
  const Bytes key = rule_key(collective, shape.ranks, bytes);
  return may_be_a_cliff(collective, shape.ranks, bytes) &&
         component_in_charge(machine, cell) == Component::tuned &&
         find_rule(machine.site_rules, collective, shape.ranks, key).algorithm == 0;
}

void count_messages(const CellPosterior& prediction, Evidence& evidence) {
  const auto is_timed = [](const Estimate& estimate) {
    return estimate.origin == Origin::measured;
  };
  if (std::ranges::any_of(evidence.admissible, [&](const auto& entry) {
        return is_timed(entry.second) && entry.second.wins;
      }))
    return;
  const auto& [collective, shape, bytes] = prediction.cell;
  const std::vector<Choice>& choices = prediction.choices;
  const auto on_doubles = std::find(choices.begin(), choices.end(),
                                    builtin_choice_for_doubles(collective, shape.ranks, bytes));
  const auto& means = prediction.log_times.means;
  const double before = means.at(on_doubles != choices.end() ? on_doubles - choices.begin() : 0);
  std::map<Choice, Estimate> counted;
  double best = -std::numeric_limits<double>::infinity();
  for (size_t i = 0; i < choices.size(); ++i) {
    const auto loss = evidence.losing.find(choices[i]);
    if (!avoids_a_cliff(collective, choices[i], shape.ranks, bytes) ||
        (loss != evidence.losing.end() && is_timed(loss->second)))
      continue;
    counted[choices[i]] = {before - means[i], Origin::counted, true};
    best = std::max(best, before - means[i]);
  }
  // The rule must not depend on the model's seeing a gain.
  for (auto& entry : counted) entry.second.gain += std::max(policy::least_counted_gain - best, 0.0);
  if (!counted.empty()) evidence.admissible = std::move(counted);
}

}  // namespace hatmpi
