#pragma once

#include "settings/launch_setting.hpp"
#include "support/document.hpp"
#include "support/yaml.hpp"

// What manifests and datasets keep of a launch-time setting, beside its variables.
namespace hatmpi {

Document setting_document(const LaunchSetting& setting);
// The entry may also have the `other_keys`.
LaunchSetting setting_in(const YamlNode& entry, Strings other_keys);

}  // namespace hatmpi
