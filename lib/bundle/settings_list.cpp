#include "bundle/settings_list.hpp"

#include "dataset/dataset.hpp"
#include "machine/machine_file.hpp"
#include "settings/setting_document.hpp"

namespace hatmpi {

Document settings_document(const LaunchSettings& settings) {
  Document list = Document::array();
  for (const auto& setting : settings) {
    for (const auto& [name, value] : setting.variables) {
      list.push_back({{"variable", name},
                      {"value", value},
                      {"origin", name_of(Origin::measured)},
                      {"speedup", setting.speedup}});
      list.back().update(setting_document(setting));
    }
  }
  return list;
}

LaunchSettings read_settings_list(const std::vector<YamlNode>& entries) {
  LaunchSettings settings;
  for (const auto& entry : entries) {
    // Format 2 has `beyond`, which repeats the site's own value.
    LaunchSetting setting = setting_in(entry, {"variable", "value", "origin", "speedup", "beyond"});
    setting.speedup = entry.at("speedup").number(0, 1e30);
    if (settings.empty() || settings.back().label != setting.label) settings.push_back(setting);
    const std::string name = variable_in(entry.at("variable"));
    settings.back().variables[name] = plain_value_in(entry.at("value"));
  }
  return settings;
}

}  // namespace hatmpi
