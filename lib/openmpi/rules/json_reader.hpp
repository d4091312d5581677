#pragma once

#include "openmpi/rules/reader.hpp"

namespace hatmpi {

// Open MPI 6's first-match ranges, restated as the ascending tables of the classic format.
// Blocks for another comm_rank_distribution than this one, or than any, are left out.
ParsedRules read_json_rules(std::string_view text, std::string_view distribution = "any");

}  // namespace hatmpi
