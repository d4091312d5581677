#pragma once

#include <string>

#include "openmpi/rules/rules.hpp"

namespace hatmpi {

enum class Dialect { classic, classic_v2, json };
constexpr auto spellings(Dialect) { return std::array{"classic-v1", "classic-v2", "json-v3"}; }

inline constexpr std::string_view classic_v2_header = "rule-file-version-2";

// The plainest dialect that the version reads and that can hold the rules.
Dialect dialect_for(const Version& openmpi, const RuleSet& rules,
                    bool site_limits_requests = false);
std::string write_rules(const RuleSet& rules, Dialect dialect);

}  // namespace hatmpi
