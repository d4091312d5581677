#pragma once

#include "decide/tuning.hpp"

namespace hatmpi {

// One self-contained page. Where the dataset has no measurements, it shows the model's curves and
// says so.
std::string html_report(const Tuning& tuning, const Dataset& dataset, const Model& model);

}  // namespace hatmpi
