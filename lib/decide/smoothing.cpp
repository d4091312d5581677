#include "decide/smoothing.hpp"
#include "policy/policy.hpp"

namespace hatmpi {
namespace {

struct Route {
  double gain = 0;
  Choice previous;
};

}  // namespace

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

}  // namespace hatmpi
