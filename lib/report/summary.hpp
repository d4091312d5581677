#pragma once

#include "decide/tuning.hpp"

// A tuning in words, for the terminal and the report.
namespace hatmpi {

// What an administrator should know before rolling the bundle out.
Strings cautions(const Tuning& tuning);
// For the log, when not one rule takes effect.
Strings inactivity_warnings(const Tuning& tuning);
// A heading, and one row per kind of change.
std::vector<Strings> summary_rows(const Tuning& tuning);
std::string summary_text(const Tuning& tuning);
std::string status_text(Status status, const Strings& unsettled);

}  // namespace hatmpi
