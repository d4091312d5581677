#pragma once

#include <string>
#include <vector>

#include "rules/rules.hpp"
#include "rules/writer.hpp"

namespace hatmpi {

inline constexpr Bytes max_rules_bytes = 4 * MiB;

// Something that Open MPI would drop or misread without a word. JSON problems have no line.
struct RulesProblem {
  int line = 0;
  std::string message;
};

struct ParsedRules {
  Dialect dialect = Dialect::classic;
  // As far as they could be read.
  RuleSet rules;
  std::vector<RulesProblem> problems;
};

// Strict where Open MPI is silent. Never throws for bad content.
ParsedRules read_rules(std::string_view text);
// Nothing when the text is not a han rules file of the kind that we write.
std::optional<HanRules> read_han_rules(std::string_view text);

}  // namespace hatmpi
