#include "bundle/settings_list.hpp"

#include "dataset/dataset.hpp"
#include "machine/machine_file.hpp"

namespace hatmpi {
namespace {

Strings traffic_names(const std::vector<Traffic>& kinds) {
  Strings names;
  for (const Traffic kind : kinds) names.push_back(name_of(kind));
  return names;
}

std::vector<Traffic> traffic_at(const YamlNode& entry, std::string_view key) {
  std::vector<Traffic> kinds;
  for (const auto& item : entry.items_at(key)) kinds.push_back(item.one_of<Traffic>());
  return kinds;
}

LaunchSetting setting_in(const YamlNode& entry, const std::string& label) {
  LaunchSetting setting{
      label,
      entry.at("stage").one_of<Stage>(),
      {},
      {traffic_at(entry, "affects"), traffic_at(entry, "indirectly"),
       entry.at("from_bytes").integer(0, max_message_bytes), entry.at("scope").one_of<Scope>()}};
  if (setting.effect.traffic.empty()) entry.fail("affects is empty");
  if (const auto* found = entry.find("most_ranks")) setting.most_ranks = found->count(1, max_ranks);
  setting.speedup = entry.at("speedup").number(0, 1e30);
  return setting;
}

}  // namespace

Document settings_document(const LaunchSettings& settings) {
  Document list = Document::array();
  for (const auto& setting : settings) {
    const Effect& effect = setting.effect;
    for (const auto& [name, value] : setting.variables) {
      Document entry{{"variable", name},
                     {"value", value},
                     {"origin", name_of(Origin::measured)},
                     {"speedup", setting.speedup},
                     {"label", setting.label},
                     {"stage", name_of(setting.stage)},
                     {"affects", traffic_names(effect.traffic)},
                     {"from_bytes", effect.from_bytes},
                     {"scope", name_of(effect.scope)}};
      if (!effect.indirectly.empty()) entry["indirectly"] = traffic_names(effect.indirectly);
      if (setting.most_ranks) entry["most_ranks"] = *setting.most_ranks;
      list.push_back(entry);
    }
  }
  return list;
}

LaunchSettings read_settings_list(const std::vector<YamlNode>& entries) {
  LaunchSettings settings;
  for (const auto& entry : entries) {
    // Format 2 has `beyond`, which repeats the site's own value.
    entry.allow_only({"variable", "value", "origin", "speedup", "label", "stage", "affects",
                      "indirectly", "from_bytes", "scope", "most_ranks", "beyond"});
    const std::string label = entry.at("label").text();
    if (!is_plain_value(replace_all(label, "=", "_")))
      entry.fail("label must be one word, such as ucx_zcopy_thresh=131072");
    if (settings.empty() || settings.back().label != label)
      settings.push_back(setting_in(entry, label));
    const std::string name = variable_in(entry.at("variable"));
    settings.back().variables[name] = plain_value_in(entry.at("value"));
  }
  return settings;
}

}  // namespace hatmpi
