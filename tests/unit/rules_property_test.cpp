#include <random>
#include <set>

#include "openmpi/rules/reader.hpp"
#include "testing.hpp"

namespace hatmpi {
namespace {

constexpr std::array drawn_collectives{Collective::allreduce, Collective::alltoall,
                                       Collective::bcast, Collective::barrier, Collective::scatter};

// Small and large bounds, so that neighbours, collisions and sizes past 2^32 all occur.
RuleSet random_rule_set(std::mt19937_64& random, bool with_requests, bool from_one_rank) {
  const auto below = [&](std::uint64_t limit) { return static_cast<int>(random() % limit); };
  const auto bound = [&](int most_bits) {
    return static_cast<Bytes>(random() % (1ULL << (1 + below(most_bits))));
  };
  RuleSet rules;
  for (const auto collective : drawn_collectives) {
    for (int block = below(4); block > 0; --block) {
      auto& sizes =
          rules[collective][block == 1 && from_one_rank ? 1 : 1 + static_cast<int>(bound(20))];
      for (int rule = 1 + below(4); rule > 0; --rule) {
        const int id = below(facts_of(collective).algorithms.size() + 1);
        sizes[rule == 1 ? 0 : bound(40)] =
            id == 0 ? Rule{} : Rule{id, below(5), 1024 * below(3), with_requests ? below(3) : 0};
      }
    }
  }
  return rules;
}

// A lookup changes only at a bound of one of the sets, so both sides of each cover every input.
template <typename Holds>
bool holds_everywhere(const std::vector<RuleSet>& sets, const Holds& holds) {
  for (const auto collective : drawn_collectives) {
    std::set<int> ranks{1};
    std::set<Bytes> keys{0};
    for (const auto& rules : sets) {
      if (!rules.contains(collective)) continue;
      for (const auto& [first, sizes] : rules.at(collective)) {
        ranks.insert({std::max(first - 1, 1), first});
        for (const auto& rule : sizes)
          keys.insert({std::max<Bytes>(rule.first - 1, 0), rule.first});
      }
    }
    for (const int size : ranks) {
      if (!std::all_of(keys.begin(), keys.end(),
                       [&](Bytes key) { return holds(collective, size, key); }))
        return false;
    }
  }
  return true;
}

}  // namespace

TEST_CASE("any rules read back to the same choice, in every dialect") {
  for (const auto dialect : {Dialect::classic, Dialect::classic_v2, Dialect::json}) {
    for (int seed = 0; seed < 150; ++seed) {
      std::mt19937_64 random(seed);
      const RuleSet rules = random_rule_set(random, dialect != Dialect::classic,
                                            dialect == Dialect::json || seed % 2 == 0);
      const std::string text = write_rules(rules, dialect);
      const ParsedRules back = read_rules(text);
      INFO("seed " << seed << "\n" << text);
      REQUIRE(back.problems.empty());
      REQUIRE(back.dialect == dialect);
      REQUIRE(
          holds_everywhere({rules, back.rules}, [&](Collective collective, int ranks, Bytes key) {
            return find_rule(back.rules, collective, ranks, key) ==
                   find_rule(rules, collective, ranks, key);
          }));
    }
  }
}

TEST_CASE("an overlay has the top's rule, or the bottom's where the top has none") {
  for (int seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    const RuleSet top = random_rule_set(random, true, seed % 4 != 0);
    const RuleSet bottom = random_rule_set(random, true, seed % 2 == 0);
    const RuleSet merged = overlay(top, bottom);
    INFO("seed " << seed);
    REQUIRE(
        holds_everywhere({top, bottom, merged}, [&](Collective collective, int ranks, Bytes key) {
          const Rule upper = find_rule(top, collective, ranks, key);
          return find_rule(merged, collective, ranks, key) ==
                 (upper.algorithm != 0 ? upper : find_rule(bottom, collective, ranks, key));
        }));
    REQUIRE(read_rules(write_rules(merged, Dialect::classic_v2)).problems.empty());
  }
}

}  // namespace hatmpi
