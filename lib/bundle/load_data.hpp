#pragma once

#include "bundle/manifest.hpp"
#include "bundle/settings.hpp"

// settings.txt, the generated file that the loaders read. A bundle's has a heading that says whom
// it is for, and then its settings. A prefix's has only the headings of the generations that can be
// chosen. loaders/choose.sh gives each line its meaning.
namespace hatmpi {

inline constexpr const char* load_data_file = "loader/settings.txt";

struct LevelToLoad {
  Level level{};
  LevelVariables settings;
  int layout = any_layout;
};

// Everything of a bundle's file but its place.
std::string load_data_of(const Manifest& manifest, const std::vector<LevelToLoad>& levels);
std::string load_file(const fs::path& home, const std::string& data);
// The lines of such a file that say whom it is for. Empty for a damaged one.
std::string heading_in(const std::string& file);
// The rest of the heading's line that starts with the key, or an empty text.
std::string value_in(const std::string& heading, const std::string& key);
inline constexpr const char* load_file_title = "# Written by hatmpi, and read by choose.sh.\n";

}  // namespace hatmpi
