#include "settings/setting_document.hpp"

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

}  // namespace

Document setting_document(const LaunchSetting& setting) {
  const Effect& effect = setting.effect;
  Document entry{{"label", setting.label},
                 {"stage", name_of(setting.stage)},
                 {"affects", traffic_names(effect.traffic)},
                 {"from_bytes", effect.from_bytes},
                 {"scope", name_of(effect.scope)}};
  if (!effect.indirectly.empty()) entry["indirectly"] = traffic_names(effect.indirectly);
  if (setting.most_ranks) entry["most_ranks"] = *setting.most_ranks;
  return entry;
}

LaunchSetting setting_in(const YamlNode& entry, Strings other_keys) {
  append(other_keys,
         {"label", "stage", "affects", "indirectly", "from_bytes", "scope", "most_ranks"});
  entry.allow_only(other_keys);
  LaunchSetting setting{
      entry.at("label").text(),
      entry.at("stage").one_of<Stage>(),
      {},
      {traffic_at(entry, "affects"), traffic_at(entry, "indirectly"),
       entry.at("from_bytes").integer(0, max_message_bytes), entry.at("scope").one_of<Scope>()}};
  if (!is_plain_value(replace_all(setting.label, "=", "_")))
    entry.fail("label must be one word, such as ucx_zcopy_thresh=131072");
  std::vector<Traffic> kinds = setting.effect.traffic;
  if (kinds.empty()) entry.fail("affects is empty");
  append(kinds, setting.effect.indirectly);
  if (is_for_collectives(setting.stage) && !std::all_of(kinds.begin(), kinds.end(), collective_of))
    entry.fail("a setting of this stage can affect only collectives");
  if (const auto* found = entry.find("most_ranks")) setting.most_ranks = found->count(1, max_ranks);
  return setting;
}

}  // namespace hatmpi
