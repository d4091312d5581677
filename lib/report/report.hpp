#pragma once

#include "decide/tuning.hpp"

namespace hatmpi {

// One self-contained page. Where the dataset has no measurements, it shows the model's curves and
// says so. With an earlier run, it also draws the two against each other.
std::string html_report(const Tuning& tuning, const Dataset& dataset, const Model& model,
                        const Dataset* earlier = nullptr);

}  // namespace hatmpi
