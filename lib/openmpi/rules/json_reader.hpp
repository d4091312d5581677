#pragma once

#include "openmpi/rules/reader.hpp"

namespace hatmpi {

// Open MPI 6's first-match ranges, restated as the ascending tables of the classic format.
// Given a comm_rank_distribution, blocks for another are left out; otherwise all blocks count.
ParsedRules read_json_rules(std::string_view text, std::string_view distribution = {});

}  // namespace hatmpi
