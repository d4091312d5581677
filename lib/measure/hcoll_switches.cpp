#include "measure/hcoll_switches.hpp"

#include "machine/site_defaults.hpp"
#include "measure/live.hpp"

namespace hatmpi {
namespace {

// han steps aside on one node and with one rank per node, so there tuned is next after hcoll.
Strings served_by_tuned(const Site& site, const Layout& layout, Environment settings) {
  settings.merge(without_installed_bundle(site.machine));
  const int ranks = layout.densest() > 1 ? layout.densest() : layout.nodes;
  Strings names;
  with_retries([&] {
    names.clear();
    const auto session = site.launch(site.job(layout.nodes, layout.densest()), settings);
    for (const auto collective : main_collectives()) {
      const auto answers = session->ask(measure_request(
          name_of(collective), ranks, layout.densest(), 64, {untouched_variant}, {1, 10}, false));
      if (parse_trace(collective, answers.at(0).at("ran")).entered)
        names.push_back(name_of(collective));
    }
  });
  return names;
}

}  // namespace

Strings working_hcoll_switches(const Site& site, const Layout& layout) {
  if (!may_displace_hcoll(site.machine)) return {};
  Environment switches;
  for (const auto collective : main_collectives()) switches[hcoll_switch_for(collective)] = "1";
  const Strings anyway = served_by_tuned(site, layout, {});
  Strings working = served_by_tuned(site, layout, switches);
  std::erase_if(working, [&](const std::string& name) { return contains(anyway, name); });
  return working;
}

}  // namespace hatmpi
