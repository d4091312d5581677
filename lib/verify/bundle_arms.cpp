#include "verify/bundle_arms.hpp"

#include "bundle/bundle.hpp"
#include "bundle/settings.hpp"
#include "machine/site_defaults.hpp"
#include "measure/live.hpp"
#include "settings/table.hpp"

namespace hatmpi {
namespace {

// Empty when nothing is known to undo the site's present value.
Environment undoing(const std::string& name, const Tuning& tuning, const Machine& now) {
  const auto& before = tuning.machine.site_settings;
  if (before.contains(name)) return {{name, before.at(name).value}};
  if (const Environment& known = now.site_settings.at(name).undone_by; !known.empty()) return known;
  if (name == hcoll_enable_variable) return {{name, "1"}};
  // Where the site has set a value, the table offers the library's own first.
  for (const auto& setting : candidates_for(now, tuning.layout, Stage::collectives)) {
    if (setting.variables.contains(name)) return setting.variables;
  }
  return {};
}

}  // namespace

Arm arm_with(const Manifest& manifest, int ranks) {
  return {.label = "the bundle", .bundle = loading_of(manifest, ranks)};
}

Arm arm_without(const Tuning& tuning, const Machine& now) {
  Arm arm{default_label, true};
  for (const auto& [name, value] : variables_for(tuning, {}).variables()) {
    const auto sites = now.site_settings.find(name);
    if (sites != now.site_settings.end() && sites->second.value == value)
      arm.variables.merge(undoing(name, tuning, now));
  }
  // A probe takes our forced algorithms for the site's own.
  Machine own = now;
  for (const auto collective : tuning.forced) {
    if (!contains(now.stack.forced, name_of(collective)) ||
        contains(tuning.machine.stack.forced, name_of(collective)))
      continue;
    arm.variables[forcing_variable(name_of(collective))] = "0";
    own.site_rules.erase(collective);
  }
  arm.variables.merge(without_installed_bundle(own));
  return arm;
}

}  // namespace hatmpi
