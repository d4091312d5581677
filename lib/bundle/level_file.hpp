#pragma once

#include "decide/tuning.hpp"
#include "support/document.hpp"
#include "support/yaml.hpp"

// One level of one layout, as the manifest has it.
namespace hatmpi {

Document level_document(const Tuning& tuning);
Strings level_keys();
// `tuning` has what all levels share.
Tuning read_level(const YamlNode& node, Tuning tuning);

Document figures_document(const std::vector<Verified>& figures);
std::vector<Verified> read_figures(const YamlNode& parent);
// Text that ends up in a script's comments or a terminal must stay on its line.
std::string single_line(const YamlNode& parent, std::string_view key);

}  // namespace hatmpi
