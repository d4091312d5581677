#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "openmpi/rules/rules.hpp"
#include "openmpi/rules/writer.hpp"

namespace hatmpi {

inline constexpr Bytes max_rules_bytes = 4 * MiB;

// Something that Open MPI would drop or misread without a word. Line 0 is the whole file.
struct RulesProblem {
  int line = 0;
  std::string message;
};

// Stand-ins for a communicator size and a message size in ParsedRules::lines.
inline constexpr int whole_collective = -1;
inline constexpr Bytes whole_block = -1;

struct ParsedRules {
  Dialect dialect = Dialect::classic;
  // As far as they could be read.
  RuleSet rules;
  std::vector<RulesProblem> problems;
  // Where each collective, block and rule is. JSON has the collectives only.
  std::map<std::tuple<Collective, int, Bytes>, int> lines;
  // The first line with words outside a comment, which Open MPI skips. Zero when there is none.
  int first_stray_text = 0;
};

// Strict where Open MPI is silent. Never throws for bad content.
// An Alltoall rule that names no request limit gets `inherited_requests`.
ParsedRules read_rules(std::string_view text, int inherited_requests = 0);

}  // namespace hatmpi
