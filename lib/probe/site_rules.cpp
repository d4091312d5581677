#include "probe/site_rules.hpp"

#include "machine/facts.hpp"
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
    const Algorithm* algorithm = find_forced_algorithm(collective, info.value(parameter));
    if (algorithm == nullptr) continue;
    const auto setting = [&](const std::string& suffix) {
      return static_cast<int>(std::clamp<std::int64_t>(
          parse_integer(info.value(parameter + suffix)).value_or(0), 0, GiB));
    };
    forced[collective][1][0] = {
        algorithm->id, algorithm->name == "chain" ? setting("_chain_fanout") : algorithm->fan,
        setting("_segmentsize"),
        collective != Collective::alltoall || limits_requests(collective, algorithm->id)
            ? setting("_max_requests")
            : 0};
  }
  return forced;
}

// Where to read a rules file that a parameter names. One that was not saved is noted in `unread`.
std::optional<fs::path> locate(const fs::path& named, const FindCopy& find_copy, Text& unread) {
  if (named.empty() || is_quoted(named.string())) return std::nullopt;
  if (!find_copy) return !is_in_a_bundle(named) ? std::optional(named) : std::nullopt;
  if (auto copy = find_copy(named)) return copy;
  if (is_plausible({}, named.string())) unread = named.string();
  return std::nullopt;
}

RuleSet rules_in_file(const fs::path& path, const Machine& machine, Strings& warnings) {
  const Version openmpi = openmpi_of(machine);
  const auto inherited =
      rules_hold_request_limit(openmpi) ? machine.stack.alltoall_max_requests.value_or(0) : 0;
  std::string problem;
  try {
    const std::string text = read_bytes(path, max_rules_bytes);
    const ParsedRules parsed = read_rules(text, static_cast<int>(inherited));
    if (parsed.dialect == Dialect::json &&
        (has_text(text, "single-node") || has_text(text, "one-per-node"))) {
      warnings.push_back(path.string() +
                         ": its blocks for a single node or for one rank per node are left out of "
                         "the default, and a bundle's rules do not repeat them");
    }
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

void read_han_file(const OpenMpiInfo& info, const FindCopy& find_copy, Machine& machine,
                   Strings& warnings) {
  if (!info.is_on("coll_han_use_dynamic_file_rules")) return;
  const fs::path path = info.value("coll_han_dynamic_rules_filename");
  const auto copy = locate(path, find_copy, machine.stack.unread_han_rules_file);
  if (!copy) return;
  try {
    machine.site_han_rules =
        read_han_rules(read_bytes(*copy, max_rules_bytes), openmpi_of(machine));
    machine.stack.han_rules_file = path.string();
  } catch (const InputError& error) {
    warnings.push_back(
        fmt::format("the site's rules file for han, {}, is left out of the default: {}",
                    path.string(), error.what()));
  }
}

// These count wherever the file says nothing, and a file of ours would hide them.
void read_han_parameters(const OpenMpiInfo& info, Machine& machine) {
  for (const auto collective : tunable_collectives()) {
    const auto number = parse_integer(info.value(
        fmt::format("coll_han_{}_dynamic_global_communicator_module", name_of(collective))));
    if (!number || *number < 0 || *number >= std::ssize(han_components)) continue;
    const std::string component = han_components.at(static_cast<size_t>(*number));
    if (component == "han") continue;
    HanTable& table = machine.site_han_rules[collective][HanLevel::global_communicator];
    table = overlay(table, {{1, {{0, component}}}},
                    [](const std::string& target) { return target.empty(); });
  }
}

}  // namespace

bool is_in_a_bundle(const fs::path& rules) {
  const fs::path folder = rules.parent_path();
  const bool is_revision = folder.parent_path().filename() == "revisions";
  std::error_code unreadable;
  return !rules.empty() &&
         fs::exists((is_revision ? folder.parent_path().parent_path() : folder) / "tuning.yaml",
                    unreadable);
}

void read_site_rules(const OpenMpiInfo& info, const FindCopy& find_copy, Machine& machine,
                     Strings& warnings) {
  if (contains(coll_components(machine), "han")) {
    read_han_file(info, find_copy, machine, warnings);
    read_han_parameters(info, machine);
  }
  if (const auto limit = parse_integer(info.value("coll_tuned_alltoall_algorithm_max_requests"));
      limit > 0)
    machine.stack.alltoall_max_requests = std::min<std::int64_t>(*limit, 1 << 30);
  const RuleSet forced = forced_algorithms(info);
  for (const auto& entry : forced) machine.stack.forced.push_back(name_of(entry.first));
  if (!info.is_on("coll_tuned_use_dynamic_rules")) return;
  const Version openmpi = openmpi_of(machine);
  const auto path = locate(info.value("coll_tuned_dynamic_rules_filename"), find_copy,
                           machine.stack.unread_rules_file);
  const RuleSet file = path ? rules_in_file(*path, machine, warnings) : RuleSet{};
  machine.site_rules = openmpi >= openmpi_5 ? overlay(forced, file) : overlay(file, forced);
}

}  // namespace hatmpi
