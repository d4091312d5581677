#pragma once

#include "support/document.hpp"
#include "tuning/tuning.hpp"

// A tuning in words, for the manifest and the terminal.
namespace hatmpi {

// "--nodes N --ranks-per-node N", and the flags that shape a tuning.
Strings layout_flags(const Tuning& tuning);
// The command that would measure what was left alone.
std::string measuring_command(const Tuning& tuning);
// Each reason that kept a default, with the collectives that it applies to.
Document left_alone(const Tuning& tuning);
// What an administrator should know before rolling the bundle out.
Strings cautions(const Tuning& tuning);
// A heading, and one row per kind of change.
std::vector<Strings> summary_rows(const Tuning& tuning);
std::string summary_text(const Tuning& tuning);
std::string status_text(Status status, const Strings& unsettled);

}  // namespace hatmpi
