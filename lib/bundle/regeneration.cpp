#include "bundle/regeneration.hpp"

#include "bundle/evidence_files.hpp"
#include "bundle/left_alone.hpp"
#include "machine/site_defaults.hpp"
#include "policy/policy.hpp"

namespace hatmpi {
namespace {

bool is_predicted(const Manifest& manifest) {
  return manifest.evidence.empty() && manifest.datasets.empty() &&
         manifest.at(Level::fast).settings().empty();
}

// Those that are tuned when none are named.
bool comes_unasked(const Manifest& manifest, const Dataset& evidence, Collective collective) {
  const Machine& machine = manifest.at(Level::fast).running();
  if (is_predicted(manifest) || may_displace_hcoll(machine))
    return contains(main_collectives(), collective);
  const bool only_loses_cliffs = std::ranges::none_of(
      evidence.measurements,
      [&](const Measurement& row) { return row.cell.collective == collective; });
  if (only_loses_cliffs && contains(main_collectives(), collective)) return true;
  const bool is_beneath_han = collective == Collective::reduce || collective == Collective::bcast;
  return contains(usual_collectives(), collective) ||
         (is_beneath_han && han_serves(machine, Collective::allreduce));
}

int measured_nodes(const Manifest& manifest, const Dataset& evidence) {
  int nodes = manifest.evidence.empty() ? policy::nodes_to_measure_on : 2;
  // A profile or a plan can keep every communicator smaller than the job.
  nodes = std::max(nodes, static_cast<int>(evidence.run.hosts.size()));
  for (const auto& row : evidence.measurements) nodes = std::max(nodes, row.cell.shape.nodes);
  for (const Shape& job : jobs_in(evidence.protocols)) nodes = std::max(nodes, job.nodes);
  return nodes;
}

bool asks_for(const Manifest& manifest, const Strings& flags) {
  return std::find_first_of(manifest.flags.begin(), manifest.flags.end(), flags.begin(),
                            flags.end()) != manifest.flags.end();
}

// Earlier releases stored less, and `emit` is not told how its dataset was measured. So what the
// request leaves open is read from the bundle itself.
Strings request_of(const Manifest& manifest, const Dataset& evidence, const WantedLayout& wanted) {
  const Tuning& tuning = manifest.tuning;
  Layout layout = tuning.layout;
  layout.nodes = std::max(layout.nodes, wanted.nodes.value_or(1));
  if (!wanted.ranks_per_node.empty()) layout.ranks_per_node = wanted.ranks_per_node;
  Strings words{"--name=" + tuning.name, "--trust", name_of(tuning.rules.trust)};
  append(words, layout_flags(layout));
  append(words, level_flags(tuning));
  append(words, manifest.flags);
  if (!manifest.required_module.empty()) words.push_back("--requires=" + manifest.required_module);

  const auto& collectives = tuning.collectives;
  const bool were_named = std::any_of(collectives.begin(), collectives.end(),
                                      [&](const auto& entry) {
                                        return !comes_unasked(manifest, evidence, entry.first);
                                      }) ||
                          (manifest.has_old_loaders && collectives.size() == 1);
  if (were_named && manifest.program.empty() &&
      !asks_for(manifest, {"--collectives", "--workload", "--plan"}))
    append(words, collectives_flag(tuning));
  return words;
}

Strings tuning_request(const Manifest& manifest, const Dataset& evidence, Strings words) {
  const LaunchSettings& settings = manifest.at(Level::fast).settings();
  if (!asks_for(manifest, {"--stack"}) &&
      std::any_of(settings.begin(), settings.end(),
                  [](const auto& one) { return replaces_transport(one.stage); }))
    words.emplace_back("--stack");
  const int nodes = measured_nodes(manifest, evidence);
  if (!asks_for(manifest, {"--measure-nodes"}) && nodes < manifest.tuning.layout.nodes)
    append(words, {"--measure-nodes", std::to_string(nodes)});
  // With a workload, the program's trace stood in for it.
  if (manifest.program.empty() || asks_for(manifest, {"--workload"})) return words;
  words.emplace_back("--");
  append(words, manifest.program);
  return words;
}

}  // namespace

Regeneration regeneration_of(const Manifest& manifest, const fs::path& folder,
                             const WantedLayout& wanted) {
  const Dataset evidence = carried_by(manifest);
  const Strings request = request_of(manifest, evidence, wanted);
  const Strings flags = tuning_request(manifest, evidence, request);
  Strings words = is_predicted(manifest) ? Strings{"hatmpi", "emit", "--machine", "MACHINE"}
                                         : Strings{"hatmpi", "tune", "--dataset", "FRESH_DATASET"};
  append(words, {"--out", is_published(folder) ? "BUNDLE" : folder.string()});
  append(words, is_predicted(manifest) ? request : flags);
  return {shell_line(words), flags};
}

}  // namespace hatmpi
