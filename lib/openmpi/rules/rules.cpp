#include "openmpi/rules/rules.hpp"

#include <set>

namespace hatmpi {

Rule find_rule(const RuleSet& rules, Collective collective, int ranks, Bytes key) {
  const auto blocks = rules.find(collective);
  if (blocks == rules.end() || blocks->second.empty()) return {};
  const auto& sizes = entry_covering(blocks->second, ranks);
  return sizes.empty() ? Rule{} : entry_covering(sizes, key);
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
  for (const auto& [collective, bottom_blocks] : bottom) {
    auto& blocks = merged[collective];
    blocks.try_emplace(1, blocks.empty() ? std::map<Bytes, Rule>{} : blocks.begin()->second);
    for (const auto& block : bottom_blocks) {
      blocks.try_emplace(block.first, entry_covering(blocks, block.first));
    }
    for (auto& [ranks, sizes] : blocks) {
      sizes.try_emplace(0);
      for (const auto& rule : entry_covering(bottom_blocks, ranks)) sizes.try_emplace(rule.first);
      for (auto& [key, rule] : sizes) {
        rule = find_rule(top, collective, ranks, key);
        if (rule.algorithm == 0) rule = find_rule(bottom, collective, ranks, key);
      }
      merge_repeats(sizes);
    }
    merge_repeats(blocks);
  }
  return merged;
}

}  // namespace hatmpi
