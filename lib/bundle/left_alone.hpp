#pragma once

#include "decide/tuning.hpp"
#include "support/document.hpp"

// What a tuning leaves alone, and the command that would measure it.
namespace hatmpi {

// Those that say what the default level assumes.
Strings level_flags(const Tuning& tuning);
Strings layout_flags(const Layout& layout);
Strings collectives_flag(const Tuning& tuning);
// The command that would measure what was left alone.
std::string measuring_command(const Tuning& tuning);
// Each reason that kept a default, with the collectives that it applies to.
Document left_alone(const Tuning& tuning);
}  // namespace hatmpi
