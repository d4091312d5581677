#pragma once

#include "dataset/dataset.hpp"
#include "support/files.hpp"

namespace hatmpi {

inline constexpr const char* arms_file = "arms.yaml";

// Empty when the dataset has no such file.
std::vector<RaceArm> load_arms(const fs::path& dataset);
std::string arms_text(const std::vector<RaceArm>& arms);

}  // namespace hatmpi
