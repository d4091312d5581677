#pragma once

#include <span>
#include <string>

#include "dataset/dataset.hpp"

namespace hatmpi {

// One table as the OSU benchmarks print it for each collective, shape and choice, with the median
// of repeats. A comment before each gives what OSU leaves unsaid, so `import` needs no flags.
std::string format_osu_tables(std::span<const Measurement> rows);

}  // namespace hatmpi
