#include "decide/smoothing.hpp"

#include "numerics/statistics.hpp"
#include "policy/policy.hpp"

namespace hatmpi {
namespace {

struct Route {
  double gain = 0;
  Choice previous;
};

// Of the first rule with a predicted size whose interval holds a loss, the one that pulls it down
// most.
std::optional<size_t> weakest_in_a_doubtful_rule(const std::vector<Evidence>& sizes,
                                                 const std::vector<Choice>& choices) {
  for (size_t first = 0, end = 0; first < sizes.size(); first = end) {
    std::optional<size_t> weakest;
    const auto at = [&](size_t i) { return sizes[i].admissible.at(choices[i]); };
    for (; end < sizes.size() && choices[end] == choices[first]; ++end) {
      if (choices[end].is_default() || at(end).origin != Origin::predicted) continue;
      if (at(end).expected() < 0) return end;
      if (!weakest || at(end).low() < at(*weakest).low()) weakest = end;
    }
    if (weakest && interval_around(sizes, choices, first).first < 0) return weakest;
  }
  return std::nullopt;
}

}  // namespace

std::pair<double, double> interval_around(const std::vector<Evidence>& sizes,
                                          const std::vector<Choice>& choices, size_t index) {
  const Choice& choice = choices.at(index);
  while (index > 0 && choices[index - 1] == choice) --index;
  std::vector<double> lows;
  std::vector<double> highs;
  for (; index < sizes.size() && choices[index] == choice; ++index) {
    const Estimate& estimate = sizes[index].admissible.at(choice);
    lows.push_back(estimate.low());
    highs.push_back(estimate.expected() + estimate.above);
  }
  return {mean(lows), mean(highs)};
}

std::vector<Choice> smooth(const std::vector<Evidence>& sizes) {
  // The best route to each choice at each size, starting and ending on the default.
  std::vector<std::map<Choice, Route>> routes{{{Choice{}, Route{}}}};
  for (size_t i = 0; i <= sizes.size(); ++i) {
    std::map<Choice, double> options{{Choice{}, 0}};
    for (const auto& [choice, estimate] :
         i < sizes.size() ? sizes[i].admissible : std::map<Choice, Estimate>{}) {
      options[choice] = estimate.names_unknown_default ? estimate.gain + policy::worth_of_certainty
                        : estimate.wins                ? estimate.gain
                                                       : -policy::price_of_tie;
    }
    std::map<Choice, Route> next;
    for (const auto& [choice, gain] : options) {
      for (const auto& [previous, route] : routes.back()) {
        const double total = route.gain + gain - (previous == choice ? 0 : policy::price_of_change);
        if (!next.contains(choice) || total > next[choice].gain) next[choice] = {total, previous};
      }
    }
    routes.push_back(std::move(next));
  }
  std::vector<Choice> choices(sizes.size());
  Choice current;
  for (size_t i = sizes.size(); i > 0; --i)
    choices[i - 1] = current = routes[i + 1].at(current).previous;
  return choices;
}

std::vector<Choice> smooth_without_losses(std::vector<Evidence>& sizes) {
  while (true) {
    std::vector<Choice> choices = smooth(sizes);
    const auto doubtful = weakest_in_a_doubtful_rule(sizes, choices);
    if (!doubtful) return choices;
    Evidence& size = sizes[*doubtful];
    if (size.admissible.at(choices[*doubtful]).wins) size.reason = Reason::gain_uncertain;
    size.admissible.erase(choices[*doubtful]);
  }
}

}  // namespace hatmpi
