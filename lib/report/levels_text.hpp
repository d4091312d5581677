#pragma once

#include "bundle/manifest.hpp"

// A bundle's two levels side by side, for the terminal and the report.
namespace hatmpi {

// The default level, unless only the fast one changes anything.
const Tuning& level_to_show(const Manifest& manifest);
// The densest in which anything changes.
int layout_to_advise_on(const Manifest& manifest);
std::string level_label(const Manifest& manifest, Level level);
std::string timed_gain_text(const Tuning& tuning);
// A heading, and a row for each level with its gain.
std::vector<Strings> level_rows(const Manifest& manifest);
// What a program must meet under the tuning, as a sentence. Empty when it assumes nothing.
std::string assumptions_text(const Tuning& tuning);
// Both of those, and what the level that is not shown changes.
std::string levels_text(const Manifest& manifest);
// The changes of each layout, and how a job gets its own. Empty when all get the same.
std::string layouts_text(const Manifest& manifest);
// How to load whichever levels change anything.
std::string usage_text(const Manifest& manifest);

}  // namespace hatmpi
