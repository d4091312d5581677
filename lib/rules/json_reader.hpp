#pragma once

#include "rules/reader.hpp"

namespace hatmpi {

// Open MPI 6's first-match ranges, restated as the ascending tables of the classic format.
ParsedRules read_json_rules(std::string_view text);

}  // namespace hatmpi
