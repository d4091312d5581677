#include "bundle/settings.hpp"

#include <fmt/format.h>

#include "bundle/routing.hpp"
#include "machine/site_defaults.hpp"
#include "openmpi/releases.hpp"

namespace hatmpi {
namespace {

Strings comments_for(const Tuning& tuning) {
  Strings comments{fmt::format(
      "Written by hatmpi for up to {} node(s) with {} ranks each; {} gives the reasons.",
      tuning.layout.nodes, join_numbers(tuning.layout.ranks_per_node, " or "), manifest_file)};
  for (const auto& [name, value] : variables_of(tuning.settings()))
    comments.push_back(fmt::format("{}={} is set, unless the user has set it.", name, value));
  if (tuning.thresholds.live) return comments;
  for (const auto& [name, value] : tuning.thresholds.values.variables()) {
    comments.push_back(fmt::format("{}={} is not set: {}", name, value, tuning.thresholds.reason));
  }
  return comments;
}

}  // namespace

Environment Settings::all_variables() const {
  Environment all = variables;
  all.insert(unless_set.begin(), unless_set.end());
  return all;
}

bool survives_ssh_launch(const fs::path& home) {
  return home.string().find_first_of(" \t'\"`$\\,;&|<>()*?[]{}!#~") == std::string::npos;
}

Settings settings_for(const Tuning& tuning, const fs::path& home, const fs::path& job_files) {
  Settings settings{
      home, job_files, tuning.thresholds.in_force().variables(), {}, comments_for(tuning)};
  const auto set = [&](const std::string& parameter, const std::string& value) {
    settings.variables[mca_prefix + parameter] = value;
  };
  set("coll_tuned_use_dynamic_rules", "1");
  set("coll_tuned_dynamic_rules_filename", (job_files / rules_file).string());
  // On Open MPI 5 a forced algorithm beats the rules, which now carry it instead.
  for (const auto& name : tuning.machine.stack.forced) {
    const auto collective = from_name<Collective>(name);
    if (!collective || !keeps_forced_algorithm(tuning.machine, *collective))
      set("coll_tuned_" + name + "_algorithm", "0");
  }
  if (!han_rules(tuning).empty()) {
    set("coll_han_use_dynamic_file_rules", "1");
    set("coll_han_dynamic_rules_filename", (job_files / han_rules_file).string());
  }
  if (tuning.replaces_hcoll) set("coll_hcoll_enable", "0");
  for (const auto collective : tuning.taken_from_hcoll)
    settings.variables[hcoll_switch_for(collective)] = "1";
  if (const Strings added = ucc_additions(tuning); !added.empty()) {
    set("coll_ucc_enable", "1");
    set("coll_ucc_priority", "100");
    set("coll_ucc_cts", join(added, ","));
  }
  if (const std::string ranges = ucc_exclusions(tuning); !ranges.empty())
    settings.variables["UCC_CL_BASIC_TUNE"] = ranges;
  // The ranks still get every parameter, with the launch message.
  if (openmpi_of(tuning.machine) < openmpi_5 && !survives_ssh_launch(home))
    set("plm_rsh_pass_environ_mca_params", "0");
  for (const auto& setting : tuning.settings())
    add_variables(settings.unless_set, exported_by(setting));
  // A threshold replaces the removal of the site's own.
  for (const auto& entry : settings.variables) settings.unless_set.erase(entry.first);
  for (const auto& entry : settings.all_variables()) {
    if (!entry.first.starts_with(mca_prefix)) settings.to_forward.push_back(entry.first);
  }
  return settings;
}

}  // namespace hatmpi
