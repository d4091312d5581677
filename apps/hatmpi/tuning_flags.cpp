#include "tuning_flags.hpp"

#include <set>

#include "bundle/evidence_files.hpp"
#include "bundle/settings.hpp"
#include "decide/workload_focus.hpp"
#include "machine/site_defaults.hpp"
#include "openmpi/releases.hpp"
#include "report/summary.hpp"
#include "support/log.hpp"
#include "workload/profile_file.hpp"

namespace hatmpi {
namespace {

constexpr int max_ranks_per_node = 16384;

std::optional<std::vector<int>> parse_layouts(const std::string& text) {
  std::set<int> counts;
  for (const auto& word : split(text, ", ")) {
    const auto count = parse_integer(word);
    if (!count || *count < 1 || *count > max_ranks_per_node) return std::nullopt;
    counts.insert(static_cast<int>(*count));
  }
  if (counts.empty() || counts.size() > 16) return std::nullopt;
  return std::vector<int>(counts.begin(), counts.end());
}

Text version_text(const std::string& text) {
  return parse_version(text) ? Text(text) : std::nullopt;
}

// What was probed about one release says little about another's components.
void retarget(Machine& machine, const Text& openmpi, const Text& ucx) {
  auto& stack = machine.stack;
  if (openmpi && parse_version(*openmpi)->major != openmpi_of(machine).major) {
    std::erase_if(stack.coll,
                  [](const std::string& name) { return name == "han" || name == "tuned"; });
    if (!stack.coll.empty())
      append(stack.coll,
             parse_version(*openmpi) >= openmpi_5 ? Strings{"han", "tuned"} : Strings{"tuned"});
  }
  if (ucx && parse_version(*ucx) != ucx_of(machine)) stack.ucx_protocols.reset();
  if (openmpi) stack.openmpi = openmpi;
  if (ucx) stack.ucx = ucx;
  if (openmpi_of(machine) < oldest_openmpi) {
    throw InputError(
        "Open MPI {} is older than the oldest that hatmpi supports, 4.1; --openmpi names another",
        *stack.openmpi);
  }
}

Strings flags_to_remember(const TuningOptions& options) {
  const ThresholdOptions& thresholds = options.thresholds;
  Strings flags;
  if (!thresholds.enabled) flags.emplace_back("--no-threshold");
  if (thresholds.floor != policy::default_min_threshold)
    append(flags, {"--min-threshold", std::to_string(thresholds.floor)});
  if (thresholds.cap) append(flags, {"--max-threshold", std::to_string(*thresholds.cap)});
  if (thresholds.on_gpu_nodes) flags.emplace_back("--gpu-thresholds");
  return flags;
}

}  // namespace

void LayoutFlags::add_to(CLI::App& command) {
  add_count(command, "--nodes", nodes, 1, 1'000'000,
            "Nodes in the largest job (default: the allocation, the dataset or this node)");
  add_parsed(command, "--ranks-per-node", ranks_per_node, parse_layouts,
             "up to 16 counts from 1 to 16384, separated by commas",
             "One layout, or several that no rule may lose on (default: one rank per core)")
      ->type_name("N[,N]");
}

Layout LayoutFlags::resolve(const Layout& otherwise) const {
  Layout layout{nodes.value_or(otherwise.nodes),
                ranks_per_node.empty() ? otherwise.ranks_per_node : ranks_per_node};
  if (layout.ranks_per_node.empty())
    throw InputError("the machine does not say how many cores it has; give --ranks-per-node");
  if (std::int64_t{layout.nodes} * layout.densest() > max_ranks)
    throw InputError("the layout has more than the limit of {} ranks", max_ranks);
  return layout;
}

void TuningFlags::add_to(CLI::App& command) {
  layout.add_to(command);
  command.add_option("--model", model, "A model folder (default: the bundled model)")
      ->type_name("MODEL");
  command.add_option("--workload", workload, "Tune for the application in this profile")
      ->type_name("FILE");
  Strings tunable;
  for (const auto collective : tunable_collectives()) tunable.push_back(name_of(collective));
  add_collectives_flag(command, options.collectives, "Any of " + join(tunable, ", ") + "; or all");
  command.add_flag("--assume-commutative", options.rules.assume_commutative,
                   "Admit algorithms that need user-defined reductions to commute, on datatypes "
                   "with lower bound 0");
  command.add_flag_callback(
      "--no-threshold", [this] { options.thresholds.enabled = false; },
      "Leave UCX's thresholds alone");
  add_size(command, "--min-threshold", options.thresholds.floor,
           "The lowest threshold to set (default: 8K)");
  add_size(command, "--max-threshold", options.thresholds.cap,
           "The highest (default: from memory per rank, 256K to 1M)");
  command.add_flag("--gpu-thresholds", options.thresholds.on_gpu_nodes,
                   "Set thresholds on GPU nodes too, though measured on host buffers");
}

TuningOptions TuningFlags::resolve(Layout otherwise) const {
  if (options.thresholds.cap && options.thresholds.floor > *options.thresholds.cap)
    throw InputError("--min-threshold is above --max-threshold");
  TuningOptions resolved = options;
  if (!workload.empty()) {
    const Profile profile = load_profile(workload);
    focus_on(profile, resolved);
    otherwise = {std::min(profile.world.nodes, otherwise.nodes), {profile.world.ranks_per_node()}};
  }
  resolved.layout = layout.resolve(otherwise);
  return resolved;
}

void BundleFlags::add_to(CLI::App& command) {
  command.add_option("--out", out, "The bundle folder to write")->required()->type_name("BUNDLE");
  command.add_option("--name", name, "The module's name (default: the machine's)");
  command.add_option("--requires", required_module, "An MPI module that must be loaded first")
      ->type_name("MODULE");
  add_one_of(command, "--trust", trust, "Which predictions to write (default: confident)");
  add_parsed(command, "--openmpi", openmpi, version_text, "a version such as 5.0.7",
             "The Open MPI to write for")
      ->type_name("VERSION");
  add_parsed(command, "--ucx", ucx, version_text, "a version such as 1.17.0",
             "The UCX to write for")
      ->type_name("VERSION");
}

Manifest BundleFlags::manifest_for(const Model& model, Dataset dataset,
                                   TuningOptions options) const {
  if (has_control_character(name + required_module))
    throw InputError("--name and --requires must be one line each");
  const Version measured_on = openmpi_of(dataset.machine);
  retarget(dataset.machine, openmpi, ucx);
  options.rules.trust = trust;
  Manifest manifest{decide(model, dataset, options), absolute_path(out), required_module,
                    flags_to_remember(options), evidence_files(dataset)};
  Tuning& tuning = manifest.tuning;
  tuning.name = name.empty() ? dataset.machine.name : name;
  if (!dataset.measurements.empty() && measured_on.major != openmpi_of(tuning.machine).major) {
    tuning.notes.emplace_back(
        "the measurements are from another major version of Open MPI, whose default may differ; "
        "verify this bundle");
  }
  return manifest;
}

void print_bundle(const Manifest& manifest, bool json, const Document& more,
                  const std::string& more_text) {
  const Tuning& tuning = manifest.tuning;
  if (openmpi_of(tuning.machine) < openmpi_5 && tuning.thresholds.live &&
      !survives_ssh_launch(manifest.home)) {
    log_warning(
        "Open MPI 4.1 cannot pass this path over ssh, so a threshold that a user exports reaches "
        "other nodes only with -x");
  }
  if (!survives_ssh_launch(manifest.home)) {
    log_warning(
        "this path has spaces or shell characters, so a job cannot check that each of its nodes "
        "sees the bundle; install it under a plain path");
  }
  Document document = manifest_document(manifest);
  document["cautions"] = cautions(tuning);
  document.update(more);
  print_result(json, document,
               fmt::format("{}{}\n{}To use it: source {}\n", summary_text(tuning), more_text,
                           status_text(tuning.status, tuning.unsettled),
                           shell_quote((manifest.home / "env.sh").string())));
}

}  // namespace hatmpi
