#include "decide/evidence.hpp"

#include <cmath>

#include "decide/candidates.hpp"
#include "machine/site_defaults.hpp"
#include "openmpi/algorithm_cost.hpp"

namespace hatmpi {
namespace {

// Smaller differences do not repeat from one launch to the next.
constexpr double least_gain = 0.04;
constexpr double tie = -0.015;
// A measured gain counts when the chance that there is none is below this. Most are far below, so
// the share of false discoveries is much smaller.
constexpr double tolerated_false_discovery = 0.25;
constexpr double surely_noise = 0.95;
// Predictions are not corrected for how many were looked at, so they must clear this many standard
// deviations.
constexpr double prediction_margin = 2;
// Measured wins are not carried across a wider gap than this factor.
constexpr Bytes widest_bridge = 4;

class Judge {
 public:
  Judge(Knowledge& knowledge, Collective collective, const EvidenceRules& rules)
      : knowledge_(knowledge), gains_(knowledge.gains(collective)), rules_(rules) {}

  bool has_measurements() const { return gains_.cells() > 0; }

  Evidence weigh(const Outlook& outlook) const {
    const Cell& cell = outlook.cell;
    Evidence evidence{cell.bytes};
    const Choice usual = default_choice(knowledge_.machine(), cell);
    for (size_t i = 1; i < outlook.choices.size(); ++i) {
      const Choice& choice = outlook.choices[i];
      auto estimate = measured(cell, choice);
      if (!estimate) estimate = between_measured_sizes(cell, choice);
      if (!estimate && rules_.trust != Trust::measured) estimate = predicted(outlook, i);
      // The default against itself differs by noise alone, when we know what the default is.
      if (estimate && choice == usual && knowledge_.machine().stack.openmpi &&
          estimate->gain < std::log(1.25)) {
        estimate = Estimate{0, estimate->origin, false};
      }
      if (estimate && default_is_unknown(cell))
        estimate->pins = choice == usual ? is_backed(outlook, i) : estimate->wins;
      if (estimate)
        (estimate->gain >= tie ? evidence.admissible : evidence.losing)[choice] = *estimate;
    }
    evidence.doubt = why_not(outlook);
    return evidence;
  }

  // The model has seen neither other components nor parameters at work.
  bool may_rest_on_model(const Cell& cell, const Choice& choice) const {
    if (choice.has_parameters() || !has_cost(cell.collective, choice) ||
        rules_.trust == Trust::measured)
      return false;
    return is_bold() || doubt_about(cell) == Doubt::none;
  }

 private:
  // The search leaves a clear leader unmeasured, so exploring must bring up what may not be
  // written.
  bool is_bold() const { return rules_.trust == Trust::all || rules_.exploring; }

  // Measurements from an unknown release that mostly lack its default are compared with the
  // algorithm that 4.1 would pick. That may not be what runs, so the winner is named outright.
  bool default_is_unknown(const Cell& cell) const {
    const auto times = knowledge_.table().find(cell);
    return !knowledge_.machine().stack.openmpi &&
           2 * gains_.cells_with_default() < gains_.cells() &&
           (times == knowledge_.table().end() || !times->second.contains({}));
  }

  bool is_backed(const Outlook& outlook, size_t i) const {
    for (size_t other = 1; other < outlook.choices.size(); ++other) {
      if (other != i && is_near_measurements(outlook, other)) return true;
    }
    return knowledge_.timing(outlook.cell, outlook.choices[i]) != nullptr;
  }

  std::optional<Estimate> measured(const Cell& cell, const Choice& choice) const {
    const Timing* reference = knowledge_.timing(cell, {});
    const Timing* timing = knowledge_.timing(cell, choice);
    if (reference == nullptr || timing == nullptr) return std::nullopt;
    const bool simulated = timing->origin == Origin::simulated;
    if (simulated && rules_.trust == Trust::measured) return std::nullopt;
    const double gain = std::log(reference->time_us / timing->time_us);
    const double error = std::hypot(reference->error, timing->error);
    const PooledGain* pooled = gains_.find(cell, choice);
    if (pooled == nullptr || rules_.exploring) {
      const double margin =
          simulated && rules_.trust == Trust::confident ? std::log(1.25) : least_gain;
      return Estimate{gain, timing->origin, gain > std::max(margin, 2 * error)};
    }
    // Some algorithm is named here in any case, so the one that leads will do, at this size or with
    // its neighbours, unless that lead is almost surely noise.
    if (default_is_unknown(cell)) {
      const bool leads =
          (gain > std::max(least_gain, 2 * error) && pooled->chance_of_no_gain < surely_noise) ||
          (gain > tie && pooled->mean > least_gain / 2);
      if (!leads) return Estimate{std::min(gain, pooled->mean), Origin::measured};
      const double lead = std::max(gain, pooled->mean);
      return Estimate{lead, Origin::measured, true, false, lead - std::max(pooled->mean, 0.0)};
    }
    // Pooling may take a gain for noise, but never hides a loss that stands out by itself.
    const double at_best = gain + std::max(error, gains_.noise(cell.shape).independent);
    return Estimate{at_best < tie ? gain : pooled->mean, Origin::measured,
                    pooled->mean > least_gain && at_best > 0 &&
                        pooled->chance_of_no_gain < tolerated_false_discovery};
  }

  // A size between two measured ones inherits a win that both of them show.
  std::optional<Estimate> between_measured_sizes(const Cell& cell, const Choice& choice) const {
    const TimeTable& table = knowledge_.table();
    const auto above = table.lower_bound(cell);
    if (above == table.begin() || above == table.end() || above->first == cell) return std::nullopt;
    const Cell& low = std::prev(above)->first;
    const Cell& high = above->first;
    if (std::pair(low.collective, low.shape) != std::pair(high.collective, high.shape) ||
        high.bytes > widest_bridge * low.bytes)
      return std::nullopt;
    const auto before = measured(low, choice);
    const auto after = measured(high, choice);
    if (!before || !after || !before->wins || !after->wins) return std::nullopt;
    return before->gain < after->gain ? before : after;
  }

  static bool is_near_measurements(const Outlook& outlook, size_t i) {
    return outlook.belief.spread(0, i) < 0.8 * outlook.belief.prior_spread(0, i);
  }

  Doubt doubt_about(const Cell& cell) const {
    const Doubt doubt = knowledge_.model().doubt_about(knowledge_.machine(), cell);
    if (doubt != Doubt::none) return doubt;
    return component_in_charge(knowledge_.machine(), cell.collective, cell.shape) == Component::han
               ? Doubt::unknown_default
               : doubt;
  }

  std::optional<Estimate> predicted(const Outlook& outlook, size_t i) const {
    const Choice& choice = outlook.choices[i];
    const double gain = outlook.belief.means[0] - outlook.belief.means[i];
    const bool is_predictable =
        choice.component != Component::tuned || has_cost(outlook.cell.collective, choice);
    if (!is_predictable && !rules_.exploring) return std::nullopt;
    if (is_near_measurements(outlook, i)) {
      const double spread = outlook.belief.spread(0, i);
      if (!is_bold() && doubt_about(outlook.cell) == Doubt::unfamiliar_fabric) return std::nullopt;
      const double caution = rules_.trust == Trust::all ? 0 : spread / 2;
      if (gain - caution < tie) return std::nullopt;
      if (is_bold()) return Estimate{gain, Origin::predicted, gain - caution > least_gain / 2};
      const double margin = default_is_unknown(outlook.cell) ? caution : prediction_margin * spread;
      return Estimate{gain, Origin::predicted, gain > std::max(least_gain, margin)};
    }
    if (!may_rest_on_model(outlook.cell, choice)) return std::nullopt;
    if (choice == default_choice(knowledge_.machine(), outlook.cell)) return Estimate{};
    if (is_bold()) return Estimate{gain, Origin::predicted, gain > least_gain / 2};
    const double agreed = std::min(gain, agreed_gain(*outlook.forecasts[i], *outlook.forecasts[0]));
    if (agreed < required_gain()) return std::nullopt;
    return Estimate{gain, Origin::predicted, true};
  }

  Doubt why_not(const Outlook& outlook) const {
    const auto& means = outlook.belief.means;
    const auto best =
        static_cast<size_t>(std::min_element(means.begin(), means.end()) - means.begin());
    if (knowledge_.timing(outlook.cell, {}) != nullptr) return Doubt::default_is_best;
    if (rules_.trust == Trust::measured) return Doubt::not_measured;
    const bool informed = rules_.trust == Trust::all ||
                          is_near_measurements(outlook, best != 0 ? best : means.size() - 1);
    if (const Doubt doubt = doubt_about(outlook.cell); !informed && doubt != Doubt::none) {
      return has_measurements() ? Doubt::not_measured : doubt;
    }
    return means[0] - means[best] > least_gain ? Doubt::gain_uncertain : Doubt::default_is_best;
  }

  const Knowledge& knowledge_;
  const MeasuredGains& gains_;
  const EvidenceRules& rules_;
};

// A dataset can hold segment sizes and limits beyond those that we sweep.
std::vector<Choice> choices_to_weigh(const Knowledge& knowledge, const Cell& cell,
                                     bool assume_commutative) {
  std::vector<Choice> choices = measurable_choices(knowledge.machine(), cell);
  const TimeTable& table = knowledge.table();
  if (const auto next = table.lower_bound(cell);
      next != table.end() && next->first.collective == cell.collective) {
    for (const auto& entry : next->second) {
      if (!contains(choices, entry.first)) choices.push_back(entry.first);
    }
  }
  std::erase_if(choices, [&](const Choice& choice) {
    return !is_eligible(knowledge.machine(), cell, choice, assume_commutative);
  });
  return choices;
}

}  // namespace

std::vector<Evidence> gather_evidence(Knowledge& knowledge, Collective collective,
                                      const Shape& shape, const std::vector<Bytes>& sizes,
                                      const EvidenceRules& rules) {
  const Judge judge(knowledge, collective, rules);
  std::vector<Query> queries;
  for (const Bytes bytes : sizes) {
    const Cell cell{collective, shape, bytes};
    queries.push_back({cell, choices_to_weigh(knowledge, cell, rules.assume_commutative)});
    // Forecasts take most of the time, so none is made for what could not be written anyway.
    if (judge.has_measurements()) continue;
    std::erase_if(queries.back().choices, [&](const Choice& choice) {
      return !choice.is_default() && !judge.may_rest_on_model(cell, choice);
    });
  }
  std::vector<Evidence> evidence;
  for (const auto& outlook : knowledge.outlook(queries)) evidence.push_back(judge.weigh(outlook));
  return evidence;
}

Evidence combine_shapes(const std::vector<Evidence>& shapes, const std::vector<double>& weights) {
  if (shapes.size() == 1) return shapes[0];
  Evidence combined{shapes[0].bytes, {}, shapes[0].doubt};
  const auto share_of = [&](size_t i) {
    return weights.empty() ? 1 / static_cast<double>(shapes.size()) : weights[i];
  };
  for (const auto& shape : shapes) {
    for (const auto& [choice, own] : shape.admissible) {
      if (own.wins) combined.doubt = Doubt::layouts_disagree;
      Estimate sum{0, Origin::measured, false};
      double time = 0;
      bool everywhere = true;
      for (size_t i = 0; i < shapes.size(); ++i) {
        const auto found = shapes[i].admissible.find(choice);
        const auto loss = shapes[i].losing.find(choice);
        const bool admitted = found != shapes[i].admissible.end();
        everywhere =
            everywhere &&
            (admitted || (!weights.empty() && (weights[i] == 0 || loss != shapes[i].losing.end())));
        const Estimate estimate = admitted                         ? found->second
                                  : loss != shapes[i].losing.end() ? loss->second
                                                                   : Estimate{0, Origin::measured};
        time += share_of(i) * std::exp(-estimate.expected());
        sum = {0, std::max(sum.origin, estimate.origin), sum.wins || estimate.wins, false};
      }
      sum.gain = -std::log(time);
      sum.wins = sum.wins && sum.gain > least_gain / 2;
      if (everywhere && sum.gain >= tie) combined.admissible[choice] = sum;
    }
  }
  return combined;
}

}  // namespace hatmpi
