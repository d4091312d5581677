#pragma once

#include "verify/checks.hpp"

// What programs do that synchronised calls of equal size miss.
namespace hatmpi {

// The trial's calls with late ranks and, where they fit, in all rows and all columns of a grid. For
// a threshold, also an exchange of sizes on either side of it.
std::vector<Check> pattern_checks(const Trial& trial, const Tuning& tuning, const Layout& layout,
                                  const Plan& plan);
std::vector<Check> overhead_checks(const Layout& layout);
// The calls of the tuning's programs, cut down to the layout and the plan's memory.
std::vector<Check> program_checks(const Tuning& tuning, const Layout& layout, const Plan& plan);

}  // namespace hatmpi
