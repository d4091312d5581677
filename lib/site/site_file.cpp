#include "site/site_file.hpp"

#include <set>

#include "bundle/bundle.hpp"
#include "machine/machine_file.hpp"
#include "policy/policy.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

constexpr int site_format = 1;
constexpr size_t most_site_bundles = 1024;

bool has_only(const std::string& text, std::string_view punctuation) {
  return !text.empty() && text[0] != '-' && std::all_of(text.begin(), text.end(), [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || has_text(punctuation, {&c, 1});
  });
}

Text version_at(const YamlNode& node, std::string_view key) {
  const YamlNode* version = node.find(key);
  if (version == nullptr) return {};
  if (!parse_version(version->text()))
    version->fail(std::string(key) + " must be a version such as 5.0.7");
  return version->text();
}

SiteMpi read_mpi(const YamlNode& node, const std::string& modules) {
  SiteMpi mpi{split(modules), {}, {}, node};
  for (const auto& module : mpi.modules) {
    if (!has_only(module, "._-+/@=~")) node.fail(cite(module) + " is not the name of a module");
  }
  if (mpi.modules.empty()) node.fail("an MPI needs the name of its module");
  return mpi;
}

std::vector<SiteMpi> read_mpis(const YamlNode& parent, std::vector<SiteMpi> otherwise) {
  const YamlNode* list = parent.find("mpis");
  if (list == nullptr) return otherwise;
  std::vector<SiteMpi> mpis;
  if (!list->is_list()) {
    for (const auto& modules : list->texts()) mpis.push_back(read_mpi(*list, modules));
  }
  for (const auto& node : list->is_list() ? list->items() : std::vector<YamlNode>{}) {
    if (!node.is_map()) {
      mpis.push_back(read_mpi(node, node.text()));
      continue;
    }
    node.allow_only({"module", "openmpi", "ucx"});
    mpis.push_back(read_mpi(node, node.at("module").text()));
    mpis.back().openmpi = version_at(node, "openmpi");
    mpis.back().ucx = version_at(node, "ucx");
  }
  if (mpis.empty()) list->fail("mpis is empty; leave it out to use the MPI of each machine file");
  return mpis;
}

std::vector<int> read_densities(const YamlNode& partition, const Machine& machine) {
  const YamlNode* node = partition.find("ranks_per_node");
  if (node == nullptr) {
    if (!machine.cpu.cores)
      partition.fail("the machine file does not say how many cores there are; give ranks_per_node");
    return {cores_of(machine)};
  }
  const auto counts = parse_densities(join(node->texts(), ","));
  if (!counts) node->fail(std::string("ranks_per_node must be ") + expected_densities);
  if (const Count cpus = machine.cpu.threads; cpus && counts->back() > *cpus)
    node->fail(fmt::format("{} ranks do not fit the {} hardware threads of a node", counts->back(),
                           *cpus));
  return *counts;
}

SiteEntry read_partition(const YamlNode& node, const fs::path& folder) {
  if (!has_only(node.key(), "._-+"))
    node.fail(cite(node.key()) + " is not the name of a partition");
  node.allow_only({"machine", "nodes", "measure_nodes", "ranks_per_node", "mpis"});
  SiteEntry entry{
      .partition = node.key(), .machine_file = folder / node.at("machine").text(), .source = node};
  try {
    entry.machine = load_machine(entry.machine_file);
  } catch (const InputError& error) {
    node.at("machine").fail(error.what());
  }
  entry.layout.ranks_per_node = read_densities(node, entry.machine);
  const int nodes = entry.layout.nodes =
      node.at("nodes").count(1, max_ranks / entry.layout.densest());
  const YamlNode* measured = node.find("measure_nodes");
  entry.measured_nodes = measured != nullptr ? measured->count(std::min(nodes, 2), nodes)
                                             : std::min(nodes, policy::nodes_to_measure_on);
  return entry;
}

}  // namespace

std::string SiteEntry::name() const {
  return module_name(partition + (mpi.modules.empty() ? "" : "-" + mpi.label()));
}

std::vector<SiteEntry> load_site_file(const fs::path& path) {
  const YamlNode root = YamlNode::load(path);
  root.require_format(site_format);
  root.allow_only({"format", "mpis", "partitions"});
  const std::vector<SiteMpi> everywhere = read_mpis(root, {{.source = root}});
  std::vector<SiteEntry> entries;
  std::set<std::string> partitions;
  std::set<std::string> names;
  for (const auto& node : root.at("partitions").entries()) {
    if (!partitions.insert(lower(module_name(node.key()))).second)
      node.fail(cite(node.key()) + " is listed twice");
    SiteEntry entry = read_partition(node, absolute_path(path).parent_path());
    for (const SiteMpi& mpi : read_mpis(node, everywhere)) {
      entry.mpi = mpi;
      if (!names.insert(entry.name()).second)
        mpi.source.fail(cite(mpi.label()) + " is listed twice");
      if (names.size() > most_site_bundles)
        node.fail(fmt::format("more than the limit of {} bundles", most_site_bundles));
      entries.push_back(entry);
    }
  }
  if (entries.empty()) root.fail("partitions is empty");
  return entries;
}

}  // namespace hatmpi
