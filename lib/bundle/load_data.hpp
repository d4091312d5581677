#pragma once

#include "bundle/manifest.hpp"
#include "bundle/settings.hpp"

// settings.txt, the one generated file that the loaders read. It has a section for each bundle that
// can be chosen. loaders/choose.sh gives each line its meaning.
namespace hatmpi {

inline constexpr const char* load_data_file = "loader/settings.txt";

struct LevelToLoad {
  Level level{};
  LevelVariables settings;
};

// Everything of a bundle's section but its place and its names.
std::string load_data_of(const Manifest& manifest, const std::vector<LevelToLoad>& levels);
std::string load_section(const fs::path& home, const Strings& names, const std::string& data);
std::string load_data_heading();
// The reverse, for a file with one section.
std::string load_data_in(const std::string& file);
// The versions that it asks for. Of bundles that ask the same, a name stands for only one.
std::string stack_in(const std::string& data);

}  // namespace hatmpi
