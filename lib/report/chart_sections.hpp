#pragma once

#include "bundle/manifest.hpp"

// The parts of a report that draw times and choices. Without measurements, they draw the model's.
namespace hatmpi {

std::string threshold_section(const Tuning& tuning, const Dataset& dataset, const Model& model);
// Empty for a collective that has neither a rule nor a measurement.
std::string collective_section(const Manifest& manifest, Collective collective,
                               const TimeTable& table, const Model& model);

}  // namespace hatmpi
