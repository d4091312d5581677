#pragma once

#include "dataset/dataset.hpp"
#include "support/files.hpp"

namespace hatmpi {

inline constexpr const char* traffic_file = "traffic.csv";

std::vector<TrafficTiming> parse_traffic(std::string_view text, const std::string& source);
// Empty when the dataset has no such file.
std::vector<TrafficTiming> load_traffic(const fs::path& dataset);
std::string traffic_text(const std::vector<TrafficTiming>& rows);

}  // namespace hatmpi
