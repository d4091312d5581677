#include "site/site_folder.hpp"

#include "bundle/bundle.hpp"
#include "machine/facts.hpp"
#include "openmpi/rules/writer.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

constexpr const char* site_index_file = "bundles.yaml";
constexpr int site_index_format = 1;

SitePlace place_for(const SiteEntry& entry, const FoundMpi& mpi, const fs::path& site_file) {
  SitePlace place{entry.partition, entry.mpi.modules, mpi.ompi_info,
                  absolute_path(site_file).string()};
  place.inputs = {{"nodes", std::to_string(entry.layout.nodes)},
                  {"measure_nodes", std::to_string(entry.measured_nodes)},
                  {"ranks_per_node", join_numbers(entry.layout.ranks_per_node, ",")},
                  {"machine", fingerprint_of(entry.machine)}};
  if (mpi.openmpi)
    place.inputs["openmpi"] = to_string(parse_version(*mpi.openmpi).value_or(Version{}));
  if (mpi.ucx) place.inputs["ucx"] = *mpi.ucx;
  return place;
}

}  // namespace

std::vector<SiteBundle> bundles_of_site(const fs::path& site_file, const Environment& environment) {
  MpiModules modules(environment);
  std::vector<SiteBundle> bundles;
  for (const SiteEntry& entry : load_site_file(site_file)) {
    const FoundMpi& mpi = modules.find(entry.mpi);
    bundles.push_back({entry, mpi, place_for(entry, mpi, site_file)});
  }
  return bundles;
}

std::string fingerprint_of(const Machine& machine) {
  std::string facts = machine.gpu.count > 0 ? "gpus\n" : "";
  for_each_fact(
      [&](const Fact& fact, const auto& value) {
        if (fact.on_change == OnChange::stale && is_known(value))
          facts += fmt::format("{}={}\n", fact.key, fact_text(fact_value(value)));
      },
      machine);
  for (const auto& [name, setting] : machine.site_settings)
    facts += name + "=" + setting.value + "\n";
  facts += write_rules(machine.site_rules, Dialect::classic_v2) +
           write_han_rules(machine.site_han_rules, {});
  return sha256(facts).substr(0, 12);
}

bool is_measured(const Manifest& manifest) {
  return !manifest.site || variable(manifest.site->inputs, origin_input) != predicted_origin;
}

std::string why_not_current(const Manifest& manifest, const SitePlace& wanted) {
  if (!manifest.site) return "stale: it was not made from the site file";
  Strings changes;
  for (const auto& [key, now] : wanted.inputs) {
    const Text before = variable(manifest.site->inputs, key);
    if (!before || before == now || key == origin_input) continue;
    changes.push_back(key == "machine" ? "the machine file has changed"
                      : key == "flags" ? "the flags have changed"
                                       : fmt::format("{} was {} and is {}", key, *before, now));
  }
  if (!changes.empty()) return "stale: " + join(changes, ", ");
  if (variable(manifest.site->inputs, origin_input) == unfinished_origin)
    return "unfinished: the time ran out";
  return variable(wanted.inputs, origin_input) == measured_origin && !is_measured(manifest)
             ? "only predicted"
             : "";
}

std::string why_not_current(const fs::path& folder, const std::optional<SitePlace>& wanted) {
  if (!is_bundle(folder)) return "missing";
  try {
    const Manifest manifest = load_manifest(folder);
    if (manifest.status() == Status::failed) return "failed verification";
    if (const Strings faults = faults_of(manifest); !faults.empty()) return "unsafe: " + faults[0];
    if (const Strings edited = edited_files(manifest, folder); !edited.empty())
      return "stale: " + edited[0] + " was edited or removed";
    return wanted ? why_not_current(manifest, *wanted) : "";
  } catch (const InputError& error) {
    return fmt::format("damaged: {}", error.what());
  }
}

bool is_site_folder(const fs::path& folder) { return fs::exists(folder / site_index_file); }

SiteIndex load_site_index(const fs::path& folder) {
  const YamlNode root = YamlNode::load(folder / site_index_file);
  root.require_format(site_index_format);
  root.allow_only({"format", "site_file", "bundles"});
  SiteIndex index{absolute_path(folder / root.at("site_file").text()).lexically_normal()};
  for (const auto& node : root.at("bundles").entries()) {
    if (module_name(node.key()) != node.key())
      node.fail(cite(node.key()) + " is not a bundle's folder");
    index.bundles.emplace_back(node.key(), node.text());
  }
  return index;
}

void prepare_site_folder(const fs::path& folder, const std::vector<SiteBundle>& bundles) {
  if (is_bundle(folder) || (fs::exists(folder) && !fs::is_directory(folder)))
    throw InputError("{} must be a folder for the site's bundles", folder.string());
  // The two often lie in one repository, which can move.
  Document index{
      {"format", site_index_format},
      {"site_file",
       fs::path(bundles.at(0).place.file).lexically_relative(absolute_path(folder)).string()}};
  for (const SiteBundle& bundle : bundles) {
    require_room_for_bundle(folder / bundle.entry.name());
    index["bundles"][bundle.entry.name()] = bundle.entry.partition;
  }
  replace_files(folder, {{site_index_file, to_yaml(index)}});
}

}  // namespace hatmpi
