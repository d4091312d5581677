#pragma once

#include "bundle/manifest.hpp"

// The parts of a report that are tables of what a manifest says. Each is empty when it has no rows.
namespace hatmpi {

std::string verdict_section(const Tuning& tuning);
std::string findings_section(const Machine& machine);
// What each level does for the programs that the bundle was tuned or verified on.
std::string applications_section(const Manifest& manifest);
std::string levels_section(const Manifest& manifest);
std::string machine_section(const Machine& machine);

}  // namespace hatmpi
