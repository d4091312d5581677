#include "workflow/site_check.hpp"

#include "bundle/drift.hpp"
#include "bundle/history_file.hpp"
#include "bundle/install.hpp"
#include "machine/site_defaults.hpp"
#include "site/site_folder.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

class BundleChecker {
 public:
  BundleChecker(const std::function<const Machine&()>& node, const Environment& environment)
      : node_(node), environment_(environment) {}

  const std::vector<SiteBundle>& wanted_by(const fs::path& site_file) {
    if (!sites_.contains(site_file)) sites_[site_file] = bundles_of_site(site_file, environment_);
    return sites_.at(site_file);
  }

  BundleRow check(const fs::path& folder, const SitePlace& wanted) const {
    std::string fault = why_not_current(folder, wanted);
    if (fault.empty() && variable(environment_, "SLURMD_NODENAME") &&
        variable(environment_, "SLURM_JOB_PARTITION") == wanted.partition)
      fault = drift_of(folder, false);
    return {folder, wanted.partition, join(wanted.modules, " "), fault.empty() ? "current" : fault,
            fault.empty()};
  }

  BundleRow check_generation(const fs::path& folder) {
    const std::string name = name_in(folder.filename());
    if (const std::string fault = why_not_current(folder, std::nullopt); !fault.empty())
      return {folder, name, "", fault, false};
    const std::optional<SitePlace> place = load_manifest(folder).site;
    if (!place) {
      const std::string drift = drift_of(folder, true);
      return {folder, name, "", drift.empty() ? "current" : drift, drift.empty()};
    }
    const bool has_file = fs::exists(place->file);
    for (const SiteBundle& bundle : has_file ? wanted_by(place->file) : std::vector<SiteBundle>{}) {
      if (bundle.place.partition == place->partition && bundle.place.modules == place->modules)
        return check(folder, bundle.place);
    }
    BundleRow row = check(folder, *place);
    if (row.is_current)
      row.state =
          has_file ? "sound, but no longer in the site file" : "sound, but its site file is gone";
    return row;
  }

 private:
  // Only one of several MPIs can be loaded here.
  std::string drift_of(const fs::path& folder, bool has_its_mpi) const {
    const Manifest manifest = load_manifest(folder);
    const Version tuned = openmpi_of(manifest.tuning.machine);
    const Version loaded = openmpi_of(node_());
    std::vector<Difference> found = find_drift(manifest, folder, node_(), {}).differences;
    if (!has_its_mpi || tuned.major != loaded.major || tuned.minor != loaded.minor) {
      std::erase_if(found, [](const Difference& one) {
        return !one.key.starts_with("cpu.") && !one.key.starts_with("gpu.") &&
               !one.key.starts_with("fabric.");
      });
    }
    const std::string drift = describe_stale(found);
    return drift.empty() ? "" : "stale: " + drift;
  }

  const std::function<const Machine&()>& node_;
  const Environment& environment_;
  std::map<fs::path, std::vector<SiteBundle>> sites_;
};

}  // namespace

bool holds_bundles(const fs::path& folder) {
  return !is_bundle(folder) && (is_site_folder(folder) || is_prefix(folder));
}

std::vector<BundleRow> check_bundles(const fs::path& folder,
                                     const std::function<const Machine&()>& node,
                                     const Environment& environment) {
  BundleChecker checker(node, environment);
  std::vector<BundleRow> rows;
  if (is_site_folder(folder)) {
    for (const SiteBundle& bundle : checker.wanted_by(load_site_index(folder).site_file))
      rows.push_back(checker.check(folder / bundle.entry.name(), bundle.place));
    return rows;
  }
  const Prefix prefix(folder, {});
  for (const Generation& generation : prefix.active_generations()) {
    rows.push_back(checker.check_generation(prefix.home_of(generation.id)));
    if (generation.share > 0)
      rows.back().state +=
          fmt::format("; on trial in {}% of the jobs", percent_text(generation.share));
  }
  if (rows.empty()) throw InputError("nothing is active in {}", folder.string());
  return rows;
}

}  // namespace hatmpi
