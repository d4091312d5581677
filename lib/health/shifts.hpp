#pragma once

#include "health/baseline.hpp"

namespace hatmpi {

// The logarithms of new times over old, by size and then by group. A group's timings share their
// luck, as those on one communicator do.
using Ratios = std::map<Bytes, std::map<std::string, std::vector<double>>>;

// The ranges of sizes that surely moved by more than runs drift, at a chance of error per size.
std::vector<Shift> shifts_in(const std::string& subject, const Ratios& ratios, double error_chance);

}  // namespace hatmpi
