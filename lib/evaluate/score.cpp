#include "evaluate/score.hpp"

#include <cmath>

#include "machine/site_defaults.hpp"
#include "numerics/statistics.hpp"

namespace hatmpi {

void Score::add(std::optional<double> chosen, double best, std::optional<double> reference) {
  ++cells_;
  if (!chosen) return;
  ++timed_;
  exact_ += *chosen <= best ? 1 : 0;
  within_5_ += *chosen <= 1.05 * best ? 1 : 0;
  log_slowdown_ += std::log(*chosen / best);
  if (!reference) return;
  ++compared_;
  log_speedup_ += std::log(*reference / *chosen);
  losses_ += *chosen > 1.1 * *reference ? 1 : 0;
}

void Score::add_claim(const Decision& decision, const std::vector<double>& gains) {
  const auto [low, high] = decision.interval.value();
  const double speedup = std::exp(mean(gains));
  ++claims_;
  within_interval_ += low <= speedup && speedup <= high ? 1 : 0;
  losing_claims_ += speedup < policy::tolerated_speedup ? 1 : 0;
  claimed_cells_ += static_cast<int>(gains.size());
  log_claimed_ += std::log(decision.speedup) * static_cast<double>(gains.size());
  log_realised_ += std::log(speedup) * static_cast<double>(gains.size());
}

void Score::add(const Score& other) {
  claims_ += other.claims_;
  losing_claims_ += other.losing_claims_;
  claimed_cells_ += other.claimed_cells_;
  within_interval_ += other.within_interval_;
  log_claimed_ += other.log_claimed_;
  log_realised_ += other.log_realised_;
  cells_ += other.cells_;
  exact_ += other.exact_;
  within_5_ += other.within_5_;
  timed_ += other.timed_;
  compared_ += other.compared_;
  losses_ += other.losses_;
  log_slowdown_ += other.log_slowdown_;
  log_speedup_ += other.log_speedup_;
}

double Score::slowdown() const { return std::exp(log_slowdown_ / std::max(timed_, 1)); }

Document Score::document() const {
  const auto share = [](double part, int whole) {
    return round_to_digits(part / std::max(whole, 1), 4);
  };
  return {{"cells", cells_},
          {"unmeasured", cells_ - timed_},
          {"exact", share(exact_, cells_)},
          {"top5", share(within_5_, cells_)},
          {"top5_where_measured", share(within_5_, timed_)},
          {"slowdown", round_to_digits(slowdown(), 4)},
          {"speedup", round_to_digits(std::exp(log_speedup_ / std::max(compared_, 1)), 4)},
          {"slower_than_default", share(losses_, compared_)},
          {"claims", claims_},
          {"claimed", round_to_digits(std::exp(log_claimed_ / std::max(claimed_cells_, 1)), 4)},
          {"realised", round_to_digits(std::exp(log_realised_ / std::max(claimed_cells_, 1)), 4)},
          {"within_interval", within_interval_},
          {"losing_claims", losing_claims_}};
}

Score score_choices(const Machine& machine, const TimeTable& table, Collective collective,
                    const ScoringRules& rules, const Chooser& choose) {
  Score score;
  // By the shape and the first size of each predicted rule.
  std::map<std::pair<Shape, Bytes>, std::pair<Decision, std::vector<double>>> claims;
  for (const auto& entry : table) {
    const Cell& cell = entry.first;
    const CellTimes& times = entry.second;
    if (cell.collective != collective || (cell.shape.nodes == 1) != rules.one_node ||
        times.size() < 2)
      continue;
    const Timing* usual = default_timing(machine, cell, times);
    const auto time_of = [&](const Choice& choice) -> std::optional<double> {
      const Choice real = after_fallbacks(collective, choice, cell.shape.ranks, cell.bytes);
      if (!real.is_default() && times.contains(real)) return times.at(real).time_us;
      const bool is_usual =
          real.is_default() || (machine.stack.openmpi && real == default_choice(machine, cell));
      return is_usual && usual != nullptr ? std::optional(usual->time_us) : std::nullopt;
    };
    std::optional<double> best = time_of({});
    for (const auto& [choice, timing] : times) {
      if (is_writable(collective, choice, openmpi_of(machine), rules.assume_commutative))
        best = std::min(best.value_or(timing.time_us), timing.time_us);
    }
    if (!best) continue;
    const Decision decision = choose(cell);
    const auto chosen = time_of(decision.choice);
    score.add(chosen, *best, time_of({}));
    if (decision.interval && decision.speedup > 1 && chosen && time_of({})) {
      auto& [rule, gains] = claims[{cell.shape, decision.from_bytes}];
      rule = decision;
      gains.push_back(std::log(*time_of({}) / *chosen));
    }
  }
  for (const auto& entry : claims) score.add_claim(entry.second.first, entry.second.second);
  return score;
}

}  // namespace hatmpi
