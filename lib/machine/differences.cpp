#include "machine/differences.hpp"

#include <fmt/format.h>

#include "openmpi/rules/writer.hpp"
#include "support/files.hpp"

namespace hatmpi {
namespace {

// Tools pad CPU names differently, and people write 4.1 for 4.1.0.
std::string comparable(const Fact& fact, const std::string& text) {
  const bool is_version = fact.key == "stack.openmpi" || fact.key == "stack.ucx";
  if (is_version && text.find_first_not_of("v0123456789.") == std::string::npos) {
    return to_string(parse_version(text).value_or(Version{}));
  }
  return join(split(lower(text)), " ");
}

// Earlier releases did not record these, and their bundles must still pass a strict check.
bool only_adds_a_default(const Fact& fact, const std::string& one, const std::string& other) {
  static const std::map<std::string_view, std::string> defaults{{"stack.ucx_net_devices", "all"},
                                                                {"stack.ucx_rndv_rails", "2"},
                                                                {"stack.ucx_eager_rails", "1"}};
  const auto usual = defaults.find(fact.key);
  return fact.key.starts_with("system.") ||
         (usual != defaults.end() && (one == usual->second || other == usual->second));
}

std::string rules_fingerprint(const RuleSet& rules) {
  return rules.empty() ? "none" : sha256(write_rules(rules, Dialect::classic_v2)).substr(0, 8);
}

std::string rules_fingerprint(const HanRules& rules) {
  return rules.empty() ? "none" : sha256(write_han_rules(rules, {})).substr(0, 8);
}

// Only a probe that lists the components has looked for the site's settings.
void add_setting_differences(const Machine& before, const Machine& after,
                             std::vector<Difference>& found) {
  if (before.stack.components.empty() || after.stack.components.empty()) return;
  std::map<std::string, Difference> by_name;
  for (const auto& [name, setting] : before.site_settings)
    by_name[name] = {name, setting.value, "unset"};
  for (const auto& [name, setting] : after.site_settings)
    by_name.try_emplace(name, Difference{name, "unset"}).first->second.after = setting.value;
  // Their effects are facts of their own.
  by_name.erase("UCX_NET_DEVICES");
  by_name.erase("OMPI_MCA_mtl");
  for (const auto& [name, difference] : by_name) {
    if (difference.before != difference.after) found.push_back(difference);
  }
}

}  // namespace

std::vector<Difference> differences(const Machine& before, const Machine& after) {
  std::vector<Difference> found;
  for_each_fact(
      [&](const Fact& fact, const auto& old_value, const auto& new_value) {
        if (fact.on_change == OnChange::ignore) return;
        const std::string old_text = fact_text(fact_value(old_value));
        const std::string new_text = fact_text(fact_value(new_value));
        if (comparable(fact, old_text) == comparable(fact, new_text)) return;
        const bool unchecked = !is_known(old_value) || !is_known(new_value);
        if (unchecked && only_adds_a_default(fact, old_text, new_text)) return;
        found.push_back({std::string(fact.key), old_text, new_text, fact.on_change, unchecked});
      },
      before, after);
  if (before.site_rules != after.site_rules) {
    found.push_back(
        {"site_rules", rules_fingerprint(before.site_rules), rules_fingerprint(after.site_rules)});
  }
  if (before.site_han_rules != after.site_han_rules) {
    found.push_back({"site_han_rules", rules_fingerprint(before.site_han_rules),
                     rules_fingerprint(after.site_han_rules)});
  }
  add_setting_differences(before, after, found);
  return found;
}

std::string describe_stale(const std::vector<Difference>& differences) {
  Strings parts;
  for (const auto& difference : differences) {
    if (!difference.is_stale()) continue;
    parts.push_back(
        fmt::format("{} {} -> {}", difference.key, difference.before, difference.after));
  }
  return join(parts, ", ");
}

}  // namespace hatmpi
