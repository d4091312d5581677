// Prints what the catalog says of every choice that a dataset can name, for an Open MPI version: a
// line of JSON each.
#include <iostream>

#include "openmpi/rules/rules.hpp"
#include "support/document.hpp"

int main(int /*argc*/, char** argv) try {
  using namespace hatmpi;
  const Version openmpi = parse_version(argv[1]).value_or(Version{});
  for (const auto collective : tunable_collectives()) {
    const CollectiveFacts& facts = facts_of(collective);
    std::vector<Choice> choices = tuned_choices(collective, openmpi);
    for (const auto& algorithm : facts.algorithms) {
      if (algorithm.hazard == Hazard::two_ranks_only)
        choices.push_back(Choice::tuned(algorithm.id));
    }
    Strings leaks;
    for (const auto other : facts.leaks_into) leaks.push_back(name_of(other));
    for (const auto& choice : choices) {
      const Rule rule = rule_for(collective, choice);
      std::cout << to_json(
          {{"collective", name_of(collective)},
           {"id", static_cast<int>(collective)},
           {"name", describe(collective, choice)},
           {"rule", {rule.algorithm, rule.fan, rule.segment_bytes, rule.max_requests}},
           {"hazard", name_of(hazard_of(collective, choice, openmpi))},
           {"takes_rules", takes_rules(collective)},
           {"leaks_into", leaks}},
          -1);
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
