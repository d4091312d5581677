#pragma once

#include "openmpi/cell.hpp"
#include "openmpi/rules/lint.hpp"
#include "openmpi/rules/rules.hpp"

// han's rules file, which says whom han hands a call to.
namespace hatmpi {

// In the order of their numbers in the file.
enum class HanLevel { intra_node, inter_node, global_communicator };
constexpr auto spellings(HanLevel) {
  return std::array{"intra_node", "inter_node", "global_communicator"};
}

// In the order of their numbers in han's parameters.
inline constexpr std::array han_components{"self", "basic", "libnbc", "tuned",
                                           "sm",   "adapt", "han",    "xhc"};

// A value is a component, and for han itself perhaps an algorithm, as in "han @simple". The key is
// the size that OSU prints, for every collective.
using HanTable = ByRanksAndKey<std::string>;
using HanRules = std::map<Collective, std::map<HanLevel, HanTable>>;

// Those for a user's own communicators. Empty when there are none.
const HanTable& global_han_table(const HanRules& rules, Collective collective);
// Who serves a call that han is given: han, tuned or another.
Component handed_to(const HanRules& rules, const Cell& cell);

// Throws InputError for text that this release would drop.
HanRules read_han_rules(std::string_view text, const Version& openmpi);
// Whether a file of numbers alone has the counts of han's grammar.
bool has_hans_shape(std::string_view text);
// Whether a rules file is meant for han: it names components, or only han's grammar fits it.
bool looks_like_han_rules(std::string_view text);
std::vector<LintFinding> lint_han_rules(std::string_view text, const Version& openmpi);
std::string write_han_rules(const HanRules& rules, const Version& openmpi);

}  // namespace hatmpi
