#pragma once

#include "settings/launch_setting.hpp"
#include "support/document.hpp"
#include "support/yaml.hpp"

// The manifest's `settings`, with an entry for each variable of each launch-time setting.
namespace hatmpi {

Document settings_document(const LaunchSettings& settings);
LaunchSettings read_settings_list(const std::vector<YamlNode>& entries);

}  // namespace hatmpi
