#include "openmpi/rules/rules.hpp"

#include <set>

namespace hatmpi {

Rule find_rule(const RuleSet& rules, Collective collective, int ranks, Bytes key) {
  const auto blocks = rules.find(collective);
  return blocks != rules.end() ? value_at(blocks->second, ranks, key) : Rule{};
}

bool limits_requests(Collective collective, int algorithm) {
  const Algorithm* found = find_algorithm(collective, algorithm);
  return found != nullptr && std::any_of(found->parameters.begin(), found->parameters.end(),
                                         [](const ParameterUse& use) {
                                           return use.parameter == Parameter::max_requests;
                                         });
}

bool has_request_limit(const ByRanksAndKey<Rule>& blocks) {
  for (const auto& block : blocks) {
    for (const auto& rule : block.second) {
      if (rule.second.max_requests > 0) return true;
    }
  }
  return false;
}

Rule rule_for(Collective collective, const Choice& choice) {
  const Algorithm* algorithm = find_algorithm(collective, choice.algorithm);
  if (algorithm == nullptr) return {};
  Rule rule{choice.algorithm, algorithm->fan};
  for (const auto& facts : parameter_table) {
    if (choice[facts.parameter] > 0) rule.*facts.column = choice[facts.parameter];
  }
  return rule;
}

Choice choice_of(Collective collective, const Rule& rule) {
  if (rule.algorithm == 0) return {};
  Choice choice = Choice::tuned(rule.algorithm);
  const Rule unset = rule_for(collective, choice);
  for (const auto& facts : parameter_table) {
    if (rule.*facts.column != unset.*facts.column)
      choice = choice.with(facts.parameter, rule.*facts.column);
  }
  return choice;
}

RuleSet overlay(const RuleSet& top, const RuleSet& bottom) {
  RuleSet merged = top;
  for (const auto& [collective, blocks] : bottom) {
    merged[collective] =
        overlay(merged[collective], blocks, [](const Rule& rule) { return rule.algorithm == 0; });
  }
  return merged;
}

}  // namespace hatmpi
