#pragma once

#include "support/text.hpp"

namespace hatmpi {

// The kinds of error in a tool's or a job's output that point to a misconfiguration.
Strings symptoms_in(std::string_view output);

}  // namespace hatmpi
