#pragma once

#include <string_view>

#include "support/process.hpp"

namespace hatmpi {

// A loaded bundle lists what it set here, and keeps each earlier value under the prefix.
inline constexpr const char* loaded_variables_name = "HATMPI_VARIABLES";
inline constexpr const char* saved_value_prefix = "HATMPI_SAVED_";

// The environment as it was before env.sh or a modulefile loaded a bundle.
Environment without_bundle(Environment environment);

}  // namespace hatmpi
