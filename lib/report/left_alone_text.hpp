#pragma once

#include "decide/tuning.hpp"

namespace hatmpi {

// What stays at the default, by reason, with its calls, rank counts and sizes.
std::string left_alone_text(const Tuning& tuning);

}  // namespace hatmpi
