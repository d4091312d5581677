#pragma once

#include "simulate/platform.hpp"

namespace hatmpi {

struct Calibration {
  Platform platform;
  int rows = 0;
  // Of the fitted times against the rows that they were fitted to, as a share.
  double median_error = 0;
};

// Fits a platform to the dataset's measured rows. What they do not decide stays near `nominal`.
// Throws InputError when no row can be used.
Calibration calibrate(const Platform& nominal, const Dataset& dataset);

}  // namespace hatmpi
