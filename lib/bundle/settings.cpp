#include "bundle/settings.hpp"

#include <fmt/format.h>

#include "bundle/routing.hpp"
#include "decide/changes.hpp"
#include "decide/levels.hpp"
#include "machine/site_defaults.hpp"
#include "openmpi/releases.hpp"
#include "support/text.hpp"

namespace hatmpi {
namespace {

constexpr const char* dynamic_rules_variable = "OMPI_MCA_coll_tuned_use_dynamic_rules";

bool site_has_dynamic_rules(const Machine& machine) {
  const auto found = machine.site_settings.find(dynamic_rules_variable);
  return !machine.site_rules.empty() ||
         (found != machine.site_settings.end() &&
          !contains(Strings{"0", "false", "f", "no", "n", "disabled"}, lower(found->second.value)));
}

// Whatever decides which component and algorithm serve a call, on which all ranks must agree.
Group rules_group(const Tuning& tuning, const RulesPaths& paths) {
  Group group{{{dynamic_rules_variable, "1"}}};
  const auto set = [&](const std::string& parameter, const std::string& value) {
    group.variables[mca_prefix + parameter] = value;
  };
  set("coll_tuned_dynamic_rules_filename", paths.tuned.string());
  // On Open MPI 5 a forced algorithm beats the rules, which now carry it instead.
  for (const auto& name : tuning.machine.stack.forced) {
    const auto collective = from_name<Collective>(name);
    if (!collective ||
        !(keeps_forced_algorithm(tuning.machine, *collective) || stays_forced(tuning, *collective)))
      group.variables[forcing_variable(name)] = "0";
  }
  for (const auto& name : names_of<Collective>()) {
    if (facts_of(from_name<Collective>(name).value()).algorithms.empty() ||
        group.variables.contains(forcing_variable(name)))
      continue;
    (site_has_dynamic_rules(tuning.machine) ? group.yields_to : group.dormant)
        .push_back(forcing_variable(name));
  }
  if (!han_rules(tuning).empty()) {
    set("coll_han_use_dynamic_file_rules", "1");
    set("coll_han_dynamic_rules_filename", paths.han.string());
    for (const auto& entry : han_rules(tuning))
      group.yields_to.push_back(han_handover_variable(entry.first));
  }
  if (const Strings added = ucc_additions(tuning); !added.empty()) {
    set("coll_ucc_enable", "1");
    set("coll_ucc_priority", "100");
    set("coll_ucc_cts", join(added, ","));
  }
  if (const std::string ranges = ucc_exclusions(tuning); !ranges.empty())
    group.variables["UCC_CL_BASIC_TUNE"] = ranges;
  return group;
}

// A variable goes with the first group that has it, so a threshold replaces the removal of the
// site's own.
Group group_of(const Change& change, const Tuning& tuning, const Environment& taken) {
  if (!change.setting) return {change.variables, {"UCX_RNDV_THRESH", "UCX_RNDV_SEND_NBR_THRESH"}};
  Group group{.most_ranks = change.setting->most_ranks, .needs_known_size = true};
  for (const auto& entry : variables_of(tuning.settings())) {
    if (change.variables.contains(entry.first) && !taken.contains(entry.first))
      group.variables.insert(entry);
  }
  if (turns_adapt_on(*change.setting)) group.yields_to = {"OMPI_MCA_pml"};
  return group;
}

std::string heading(const Tuning& tuning, const std::string& use) {
  std::string text = fmt::format(
      "# Written by hatmpi at the {} level, for up to {} with {} ranks each; {} gives the "
      "reasons.\n",
      name_of(tuning.level()), quantity(tuning.layout.nodes, "node"),
      join_numbers(tuning.layout.ranks_per_node, " or "), manifest_file);
  if (!tuning.thresholds.live) {
    for (const auto& [name, value] : tuning.thresholds.values.variables())
      text += fmt::format("# {}={} is not set: {}\n", name, value, tuning.thresholds.reason);
  }
  return text + "# " + use + "\n";
}

// A file cannot tell a job's size.
Environment for_every_job(LevelVariables settings) {
  std::erase_if(settings.groups,
                [](const Group& group) { return group.most_ranks && group.needs_known_size; });
  return settings.variables();
}

}  // namespace

Environment LevelVariables::variables() const {
  Environment all;
  for (const auto& group : groups) all.insert(group.variables.begin(), group.variables.end());
  return all;
}

Strings LevelVariables::to_forward() const {
  Strings names;
  for (const auto& group : groups) {
    Strings own = group.yields_to;
    for (const auto& entry : group.variables) own.push_back(entry.first);
    for (const auto& name : own) {
      if (!name.starts_with(mca_prefix) && !contains(names, name)) names.push_back(name);
    }
  }
  return names;
}

LevelVariables variables_for(const Tuning& tuning, const RulesPaths& paths) {
  LevelVariables settings;
  if (tuning.changes_any_rule()) settings.groups.push_back(rules_group(tuning, paths));
  for (const auto collective : tuning.forced) {
    const int algorithm = tuning.decision_for(collective, 2, 0).choice.algorithm;
    settings.groups.push_back(
        {.variables = {{forcing_variable(name_of(collective)), std::to_string(algorithm)}},
         .needs = dynamic_rules_variable,
         .most_ranks = tuning.layout.ranks()});
  }
  for (const auto& change : changes_and_their_aids(tuning)) {
    if (change.is_rule()) continue;
    // hcoll gives way only for the rules.
    if (tuning.hcoll.contains(change)) {
      if (!settings.groups.empty()) add_variables(settings.groups[0].variables, change.variables);
    } else if (Group group = group_of(change, tuning, settings.variables());
               !group.variables.empty()) {
      settings.groups.push_back(std::move(group));
    }
  }
  return settings;
}

std::string mca_params(const Tuning& tuning, const LevelVariables& settings) {
  std::string text = heading(
      tuning, "Add these lines to openmpi-mca-params.conf, and install ucx.conf on every node.");
  for (const auto& [name, value] : for_every_job(settings)) {
    // UCC's ranges cannot be given here, and without them it would take every size.
    if (name.starts_with(mca_prefix) && !has_text(name, "coll_ucc_"))
      text += fmt::format("{} = {}\n", name.substr(std::strlen(mca_prefix)), value);
  }
  return text;
}

std::string ucx_conf(const Tuning& tuning, const LevelVariables& settings) {
  std::string text =
      heading(tuning, "Add these lines to the top of UCX's ucx.conf, before any [section].");
  for (const auto& [name, value] : for_every_job(settings)) {
    if (name.starts_with("UCX_")) text += fmt::format("{}={}\n", name, value);
  }
  return text;
}

}  // namespace hatmpi
