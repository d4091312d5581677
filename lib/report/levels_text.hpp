#pragma once

#include "bundle/manifest.hpp"

// A bundle's two levels side by side, for the terminal and the report.
namespace hatmpi {

// The default level, unless only the fast one changes anything.
const Tuning& level_to_show(const Manifest& manifest);
// A heading, and a row for each level with its gain.
std::vector<Strings> level_rows(const Manifest& manifest);
// What a program must meet under the tuning, as a sentence. Empty when it assumes nothing.
std::string assumptions_text(const Tuning& tuning);
// Both of those, and what the level that is not shown changes.
std::string levels_text(const Manifest& manifest);
// How to load whichever levels change anything.
std::string usage_text(const Manifest& manifest);

}  // namespace hatmpi
