#pragma once

#include "health/baseline.hpp"

// The parts of a report that are about the run rather than the tuning.
namespace hatmpi {

// The date and the hosts, or nothing when they are unknown.
std::string run_paragraph(const std::string& opening, const RunRecord& run);
// Each node against the typical one, where the run had a health check.
std::string nodes_section(const RunRecord& run);
std::string baseline_section(const Dataset& before, const Dataset& after);

}  // namespace hatmpi
