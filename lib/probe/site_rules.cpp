#include "probe/site_rules.hpp"

#include "machine/site_defaults.hpp"
#include "openmpi/releases.hpp"
#include "openmpi/rules/reader.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace hatmpi {
namespace {

RuleSet forced_algorithms(const OpenMpiInfo& info) {
  RuleSet forced;
  for (const auto& name : names_of<Collective>()) {
    const Collective collective = from_name<Collective>(name).value();
    const std::string parameter = "coll_tuned_" + name + "_algorithm";
    const Algorithm* algorithm = find_algorithm(collective, info.value(parameter));
    if (algorithm == nullptr) continue;
    const auto setting = [&](const std::string& suffix) {
      return static_cast<int>(parse_integer(info.value(parameter + suffix)).value_or(0));
    };
    forced[collective][1][0] = {
        algorithm->id, algorithm->name == "chain" ? setting("_chain_fanout") : algorithm->fan,
        setting("_segmentsize"), setting("_max_requests")};
  }
  return forced;
}

RuleSet rules_in_file(const fs::path& path, const Version& openmpi, Strings& warnings) {
  // One of ours, installed through mca-params.conf, is no part of the default.
  const fs::path folder = path.parent_path();
  const bool is_revision = folder.parent_path().filename() == "revisions";
  if (path.empty() ||
      fs::exists((is_revision ? folder.parent_path().parent_path() : folder) / "tuning.yaml"))
    return {};
  std::string problem;
  try {
    const ParsedRules parsed = read_rules(read_bytes(path, max_rules_bytes));
    const bool readable = parsed.dialect == Dialect::json ? openmpi >= openmpi_6
                                                          : parsed.dialect == Dialect::classic ||
                                                                rules_hold_request_limit(openmpi);
    if (parsed.problems.empty() && readable) return parsed.rules;
    problem = path.string() + ": " +
              (readable ? parsed.problems[0].message : "this Open MPI cannot read its dialect");
  } catch (const InputError& error) {
    problem = error.what();
  }
  warnings.push_back("the site's rules file is left out of the default: " + problem);
  return {};
}

}  // namespace

void read_site_rules(const OpenMpiInfo& info, Machine& machine, Strings& warnings) {
  const RuleSet forced = forced_algorithms(info);
  for (const auto& entry : forced) machine.stack.forced.push_back(name_of(entry.first));
  if (!info.is_on("coll_tuned_use_dynamic_rules")) return;
  const Version openmpi = openmpi_of(machine);
  const RuleSet file =
      rules_in_file(info.value("coll_tuned_dynamic_rules_filename"), openmpi, warnings);
  machine.site_rules = openmpi >= openmpi_5 ? overlay(forced, file) : overlay(file, forced);
}

}  // namespace hatmpi
