#pragma once

#include "machine/machine.hpp"
#include "support/document.hpp"
#include "support/yaml.hpp"

namespace hatmpi {

inline constexpr int machine_format = 1;

// These end up in scripts, so anything but a plain word is refused.
std::string variable_in(const YamlNode& node);
std::string plain_value_in(const YamlNode& node);

Machine read_machine(const YamlNode& root);
Machine load_machine(const fs::path& path);
Document machine_document(const Machine& machine);

}  // namespace hatmpi
