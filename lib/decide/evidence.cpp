#include "decide/evidence.hpp"

#include <cmath>

#include "decide/candidates.hpp"
#include "decide/counted.hpp"
#include "machine/findings.hpp"
#include "machine/site_defaults.hpp"
#include "openmpi/algorithm_cost.hpp"
#include "policy/policy.hpp"

namespace hatmpi {
namespace {

class GainEstimator {
 public:
  GainEstimator(Posterior& posterior, Collective collective, const Shape& shape,
                const EvidenceRules& rules)
      : posterior_(posterior),
        gains_(posterior.gains(collective)),
        rules_(rules),
        agreement_(rules.exploring ? Agreement{}
                                   : posterior.agreement({collective, shape.nodes > 1})),
        foresight_(is_bold() ? Foresight{} : posterior.foresight(collective)) {}

  const Agreement& agreement() const { return agreement_; }

  bool counts(const Cell& cell) const {
    return rules_.trust != Trust::measured && !rules_.exploring &&
           may_meet_a_cliff(posterior_.machine(), cell);
  }

  bool has_measurements() const { return gains_.cells() > 0; }

  Evidence weigh(const CellPosterior& prediction) const {
    const Cell& cell = prediction.cell;
    Evidence evidence{cell.bytes};
    const Choice usual = default_choice(posterior_.machine(), cell);
    for (size_t i = 1; i < prediction.choices.size(); ++i) {
      const Choice& choice = prediction.choices[i];
      auto estimate = measured(cell, choice);
      if (!estimate) estimate = between_measured_sizes(cell, choice);
      if (!estimate && rules_.trust != Trust::measured) estimate = predicted(prediction, i);
      // The default against itself differs by noise alone, when we know what the default is.
      if (estimate && choice == usual && posterior_.machine().stack.openmpi &&
          estimate->gain < std::log(policy::least_speedup_of_the_defaults_twin)) {
        estimate = Estimate{0, estimate->origin, false};
      }
      if (estimate && default_is_unknown(cell))
        estimate->names_unknown_default =
            choice == usual ? is_backed(prediction, i) : estimate->wins;
      if (estimate)
        (estimate->gain >= policy::least_gain_of_a_tie ? evidence.admissible
                                                       : evidence.losing)[choice] = *estimate;
    }
    if (counts(cell)) count_messages(prediction, evidence);
    evidence.reason = why_not(prediction);
    return evidence;
  }

  // The model has seen neither other components nor parameters at work.
  bool may_rest_on_model(const Cell& cell, const Choice& choice) const {
    if (choice.has_parameters() || choice.component != Component::tuned ||
        !has_cost(cell.collective, choice) || rules_.trust == Trust::measured || rules_.only_counts)
      return false;
    if (is_bold()) return true;
    return !is_refuted(cell) &&
           (reason_to_distrust(cell) == Reason::none || admits_clear_physics(cell));
  }

 private:
  const CollectiveModel& model() const {
    return posterior_.model().collectives_for(posterior_.machine());
  }

  Cell on_full_nodes(Cell cell) const {
    if (cell.shape.nodes > 1)
      cell.shape.ranks = std::max(cell.shape.ranks, cell.shape.nodes * rules_.fullest_node);
    return cell;
  }

  bool is_refuted(const Cell& cell) const {
    return agreement_.refutes() ||
           (posterior_.is_beyond_measurements(cell.shape) && foresight_.has_failed());
  }

  // Whatever the fabric, the component and the density, if they are those that were measured.
  bool has_earned_trust(const Cell& cell) const {
    return foresight_.has_held() && posterior_.is_beyond_measurements(cell.shape) &&
           foresight_.speaks_for(on_full_nodes(cell)) && !has_severe_finding(posterior_.machine());
  }

  // han's costs count only once they have been fitted to this machine's own han.
  bool admits_clear_physics(const Cell& cell) const {
    if (has_earned_trust(cell)) return true;
    const Machine& machine = posterior_.machine();
    const Reason reason = posterior_.model().reason_to_distrust(machine, cell);
    if (reason == Reason::unfamiliar_fabric || reason == Reason::not_measured) return false;
    if (component_in_charge(machine, cell) == Component::han &&
        !(posterior_.is_beyond_measurements(cell.shape) &&
          has_cost(cell.collective, {Component::han}) && gains_.has_default_between_nodes()))
      return false;
    return model().admits_clear_physics(machine, on_full_nodes(cell));
  }

  // The search leaves a clear leader unmeasured, so exploring must bring up what may not be
  // written.
  bool is_bold() const { return rules_.trust == Trust::all || rules_.exploring; }

  // Measurements from an unknown release that mostly lack its default are compared with the
  // algorithm that 4.1 would pick. That may not be what runs, so the winner is named outright.
  bool default_is_unknown(const Cell& cell) const {
    const auto times = posterior_.table().find(cell);
    return !posterior_.machine().stack.openmpi &&
           2 * gains_.cells_with_default() < gains_.cells() &&
           (times == posterior_.table().end() || !times->second.contains({}));
  }

  bool is_backed(const CellPosterior& prediction, size_t i) const {
    for (size_t other = 1; other < prediction.choices.size(); ++other) {
      if (other != i && is_near_measurements(prediction, other)) return true;
    }
    return posterior_.timing(prediction.cell, prediction.choices[i]) != nullptr;
  }

  std::optional<Estimate> measured(const Cell& cell, const Choice& choice) const {
    const Timing* reference = posterior_.timing(cell, {});
    const Timing* timing = posterior_.timing(cell, choice);
    if (reference == nullptr || timing == nullptr) return std::nullopt;
    const bool simulated = timing->origin == Origin::simulated;
    if (simulated && rules_.trust == Trust::measured) return std::nullopt;
    const double gain = std::log(reference->time_us / timing->time_us);
    const double error = std::hypot(reference->error, timing->error);
    const PooledGain* pooled = gains_.find(cell, choice);
    if (pooled == nullptr || rules_.exploring) {
      const double margin = simulated && rules_.trust == Trust::confident
                                ? std::log(policy::least_simulated_speedup)
                                : policy::least_gain;
      return Estimate{gain, timing->origin,
                      gain > std::max(margin, policy::unpooled_standard_errors * error)};
    }
    // Some algorithm is named here in any case, so the one that leads will do, at this size or with
    // its neighbours, unless that lead is almost surely noise.
    if (default_is_unknown(cell)) {
      const bool leads =
          (gain > std::max(policy::least_gain, policy::unpooled_standard_errors * error) &&
           pooled->chance_of_no_gain < policy::chance_that_is_surely_noise) ||
          (gain > policy::least_gain_of_a_tie && pooled->mean > policy::least_discounted_gain);
      if (!leads) return Estimate{std::min(gain, pooled->mean), Origin::measured};
      const double lead = std::max(gain, pooled->mean);
      return Estimate{lead, Origin::measured, true, false, lead - std::max(pooled->mean, 0.0)};
    }
    // Pooling may take a gain for noise, but never hides a loss that stands out by itself.
    const double at_best = gain + std::max(error, gains_.noise(cell.shape).independent);
    return Estimate{at_best < policy::least_gain_of_a_tie ? gain : pooled->mean, Origin::measured,
                    pooled->mean > policy::least_gain && at_best > 0 &&
                        pooled->chance_of_no_gain < policy::tolerated_false_discovery};
  }

  // A size between two measured ones inherits a win that both of them show.
  std::optional<Estimate> between_measured_sizes(const Cell& cell, const Choice& choice) const {
    const TimeTable& table = posterior_.table();
    const auto above = table.lower_bound(cell);
    if (above == table.begin() || above == table.end() || above->first == cell) return std::nullopt;
    const Cell& low = std::prev(above)->first;
    const Cell& high = above->first;
    if (std::pair(low.collective, low.shape) != std::pair(high.collective, high.shape) ||
        high.bytes > policy::widest_bridged_factor * low.bytes)
      return std::nullopt;
    const auto before = measured(low, choice);
    const auto after = measured(high, choice);
    if (!before || !after || !before->wins || !after->wins) return std::nullopt;
    return before->gain < after->gain ? before : after;
  }

  static bool is_near_measurements(const CellPosterior& prediction, size_t i) {
    return prediction.log_times.deviation_between(0, i) <
           policy::informed_deviation_share * prediction.log_times.prior_deviation_between(0, i);
  }

  Reason reason_to_distrust(const Cell& cell) const {
    const Reason reason =
        posterior_.model().reason_to_distrust(posterior_.machine(), on_full_nodes(cell));
    const bool is_hans = component_in_charge(posterior_.machine(), cell) == Component::han;
    return is_hans && reason != Reason::unfamiliar_fabric && reason != Reason::not_measured
               ? Reason::unknown_default
               : reason;
  }

  // A gain shrinks by as much as such gains did on this machine, or on sites that the model had not
  // seen.
  Estimate claimed(const Cell& cell, double gain, bool wins) const {
    const Claims claims =
        has_earned_trust(cell) ? foresight_.claims.value() : model().claims_for(cell);
    const double hoped_for = std::max(gain, 0.0);
    return {gain,
            Origin::predicted,
            wins,
            false,
            (1 - claims.share) * hoped_for,
            claims.share * hoped_for - claims.at_least(hoped_for),
            claims.at_most(hoped_for) - claims.share * hoped_for};
  }

  std::optional<Estimate> from_nearby_measurements(const CellPosterior& prediction, size_t i,
                                                   double gain) const {
    const double deviation = prediction.log_times.deviation_between(0, i);
    const Cell& cell = prediction.cell;
    if (!is_bold() &&
        ((reason_to_distrust(cell) == Reason::unfamiliar_fabric && !has_earned_trust(cell)) ||
         (posterior_.is_beyond_measurements(cell.shape) && foresight_.has_failed())))
      return std::nullopt;
    const double caution =
        rules_.trust == Trust::all ? 0 : policy::cautious_standard_deviations * deviation;
    if (gain - caution < policy::least_gain_of_a_tie) return std::nullopt;
    const double margin = default_is_unknown(prediction.cell)
                              ? caution
                              : policy::prediction_standard_deviations * deviation;
    const bool wins = is_bold() ? gain - caution > policy::least_discounted_gain
                                : gain > std::max(policy::least_gain, margin);
    const double reach = policy::interval_standard_deviations * deviation;
    return Estimate{gain, Origin::predicted, wins, false, 0, reach, reach};
  }

  std::optional<Estimate> from_model(const CellPosterior& prediction, size_t i, double gain) const {
    const Cell& cell = prediction.cell;
    const Choice& choice = prediction.choices[i];
    if (!may_rest_on_model(cell, choice)) return std::nullopt;
    if (choice == default_choice(posterior_.machine(), cell)) return Estimate{};
    if (is_bold()) return claimed(cell, gain, gain > policy::least_discounted_gain);
    if (has_earned_trust(cell) && foresight_.is_near(cell.shape))
      return gain >= policy::least_agreed_gain ? std::optional(claimed(cell, gain, true))
                                               : std::nullopt;
    const double agreed =
        std::min(gain, agreed_gain(*prediction.forecasts[i], *prediction.forecasts[0]));
    if (agreed < policy::least_agreed_gain) return std::nullopt;
    if (reason_to_distrust(cell) != Reason::none &&
        !model().is_clear(posterior_.machine(), cell, choice))
      return std::nullopt;
    return claimed(cell, gain, true);
  }

  std::optional<Estimate> predicted(const CellPosterior& prediction, size_t i) const {
    const Choice& choice = prediction.choices[i];
    const double gain = prediction.log_times.means[0] - prediction.log_times.means[i];
    const bool is_predictable =
        choice.component != Component::tuned || has_cost(prediction.cell.collective, choice);
    if (!is_predictable && !rules_.exploring) return std::nullopt;
    if (!is_near_measurements(prediction, i)) return from_model(prediction, i, gain);
    const auto nearby = from_nearby_measurements(prediction, i, gain);
    if (!nearby || (nearby->wins && (is_bold() || nearby->low() >= 0)) ||
        !posterior_.is_beyond_measurements(prediction.cell.shape))
      return nearby;
    // Smaller jobs alone leave it open, but they do not speak against the fitted model.
    const auto modelled = from_model(prediction, i, gain);
    return modelled && modelled->wins ? modelled : nearby;
  }

  Reason why_not(const CellPosterior& prediction) const {
    const auto& means = prediction.log_times.means;
    const auto best =
        static_cast<size_t>(std::min_element(means.begin(), means.end()) - means.begin());
    if (posterior_.timing(prediction.cell, {}) != nullptr) return Reason::default_is_best;
    if (rules_.trust == Trust::measured || rules_.only_counts ||
        !Model::can_predict(posterior_.machine(), prediction.cell))
      return Reason::not_measured;
    if (!is_bold() && is_refuted(prediction.cell)) return Reason::refuted;
    const bool informed = has_earned_trust(prediction.cell) || rules_.trust == Trust::all ||
                          is_near_measurements(prediction, best != 0 ? best : means.size() - 1);
    if (const Reason reason = reason_to_distrust(prediction.cell);
        !informed && reason != Reason::none) {
      return has_measurements() ? Reason::not_measured : reason;
    }
    return means[0] - means[best] > policy::least_gain ? Reason::gain_uncertain
                                                       : Reason::default_is_best;
  }

  const Posterior& posterior_;
  const MeasuredGains& gains_;
  const EvidenceRules& rules_;
  Agreement agreement_;
  Foresight foresight_;
};

// A dataset can hold segment sizes and limits beyond those that we sweep.
std::vector<Choice> choices_to_weigh(const Posterior& posterior, const Cell& cell,
                                     const Assumptions& assumed) {
  std::vector<Choice> choices = measurable_choices(posterior.machine(), cell);
  const TimeTable& table = posterior.table();
  if (const auto next = table.lower_bound(cell);
      next != table.end() && next->first.collective == cell.collective) {
    for (const auto& entry : next->second) {
      if (!contains(choices, entry.first)) choices.push_back(entry.first);
    }
  }
  std::erase_if(choices, [&](const Choice& choice) {
    return !is_eligible(posterior.machine(), cell, choice, assumed);
  });
  return choices;
}

}  // namespace

std::vector<Evidence> gather_evidence(Posterior& posterior, Collective collective,
                                      const Shape& shape, const std::vector<Bytes>& sizes,
                                      const EvidenceRules& rules) {
  const GainEstimator estimator(posterior, collective, shape, rules);
  std::vector<Evidence> evidence;
  if (rules.only_counts && std::ranges::none_of(sizes, [&](Bytes bytes) {
        return estimator.counts({collective, shape, bytes});
      })) {
    for (const Bytes bytes : sizes)
      evidence.push_back({.bytes = bytes, .reason = Reason::not_measured});
    return evidence;
  }
  std::vector<Query> queries;
  for (const Bytes bytes : sizes) {
    const Cell cell{collective, shape, bytes};
    queries.push_back({cell, choices_to_weigh(posterior, cell, rules.assumed())});
    // Forecasts take most of the time, so none is made for what could not be written anyway.
    if (estimator.has_measurements() || estimator.counts(cell)) continue;
    std::erase_if(queries.back().choices, [&](const Choice& choice) {
      return !choice.is_default() && !estimator.may_rest_on_model(cell, choice);
    });
  }
  for (const auto& prediction : posterior.predict(queries, estimator.agreement()))
    evidence.push_back(estimator.weigh(prediction));
  return evidence;
}

}  // namespace hatmpi
