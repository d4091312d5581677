#include "workflow/emit.hpp"

#include "bundle/bundle.hpp"
#include "bundle/evidence_files.hpp"
#include "dataset/dataset_file.hpp"
#include "decide/any_layout.hpp"
#include "machine/machine_file.hpp"
#include "machine/site_defaults.hpp"
#include "openmpi/releases.hpp"
#include "probe/probe.hpp"
#include "support/log.hpp"
#include "verify/failure.hpp"

namespace hatmpi {
namespace {

Dataset dataset_to_emit(const EmitRequest& request, const Launcher& launcher) {
  if (!request.datasets.empty()) return merge(load_datasets(request.datasets));
  if (!request.machine.empty()) {
    Dataset dataset{load_machine(request.machine)};
    if (!request.tuning.layout.nodes)
      throw InputError("--machine needs --nodes, since a machine file describes one node");
    return dataset;
  }
  const Probe probe = probe_this_node(launcher.environment);
  if (looks_like_login_node(probe.machine, launcher.environment)) {
    throw InputError(
        "this looks like a login node; describe a compute node with "
        "'hatmpi probe --partition PARTITION --out machine.yaml', then pass --machine "
        "machine.yaml");
  }
  log_warnings(probe.warnings);
  return {probe.machine};
}

void decide_both_levels(const Model& model, const Dataset& dataset, const TuningOptions& options,
                        Manifest& manifest) {
  manifest.tuning = decide(model, dataset, options);
  manifest.other = decide(model, dataset, options.at(other_than(options.rules.level)));
  manifest.tuning.name = manifest.other->name = dataset.machine.name;
}

// Writing the same changes again does not undo a verdict on them.
void inherit_failure(Manifest& manifest) {
  if (!is_bundle(manifest.home)) return;
  const Manifest present = load_manifest(manifest.home).for_layout(manifest.own_layout());
  for (Tuning* tuning : {&manifest.tuning, &manifest.other.value()}) {
    const Tuning& earlier = present.at(tuning->level());
    if (earlier.status != Status::failed || !shows_a_loss(earlier.verified) ||
        !level_differences(earlier, *tuning).empty())
      continue;
    tuning->status = Status::failed;
    tuning->verified = earlier.verified;
  }
}

}  // namespace

// What was probed about one release says little about another's components.
void retarget(Machine& machine, const Text& openmpi, const Text& ucx) {
  auto& stack = machine.stack;
  if (openmpi && parse_version(*openmpi)->major != openmpi_of(machine).major) {
    Strings replaced{"han", "tuned"};
    if (parse_version(*openmpi) >= openmpi_6) append(replaced, {"hcoll", "sm"});
    std::erase_if(stack.coll, [&](const std::string& name) { return contains(replaced, name); });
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

Manifest manifest_for(const Model& model, Dataset dataset, TuningOptions options,
                      const BundleOptions& bundle) {
  if (has_control_character(bundle.name + bundle.required_module))
    throw InputError("--name and --requires must be one line each");
  const Version measured_on = openmpi_of(dataset.machine);
  retarget(dataset.machine, bundle.openmpi, bundle.ucx);
  // The variables of one major version can mean something else to another.
  if (measured_on.major != openmpi_of(dataset.machine).major) dataset.arms.clear();
  options.rules.trust = bundle.trust;
  Manifest manifest{{},
                    absolute_path(bundle.out),
                    bundle.required_module,
                    bundle.request,
                    evidence_files(dataset)};
  manifest.site = bundle.site;
  decide_both_levels(model, dataset, options, manifest);
  for (Tuning* tuning : {&manifest.tuning, &*manifest.other}) {
    if (!bundle.name.empty()) tuning->name = bundle.name;
    if (dataset.measurements.empty() || measured_on.major == openmpi_of(tuning->machine).major)
      continue;
    tuning->notes.emplace_back(
        "the measurements are from another major version of Open MPI, whose default may differ; "
        "verify this bundle");
  }
  return manifest;
}

std::vector<TuningOptions> options_by_layout(const TuningOptions& options) {
  const std::vector<int>& layouts = options.layout.ranks_per_node;
  if (options.for_application || layouts.size() == 1) return {options};
  std::vector<TuningOptions> each(layouts.size(), options);
  for (size_t i = 0; i < each.size(); ++i) each[i].rules_for = layouts[layouts.size() - 1 - i];
  return each;
}

Manifest with_all_layouts(const Model& model, const Dataset& dataset, const TuningOptions& options,
                          const std::vector<Manifest>& parts, int timed_nodes) {
  Manifest whole = parts.at(0);
  if (options.for_application) return whole;
  const auto for_any = [&](const Tuning& own) {
    Tuning tuning = for_any_layout(model, dataset, own, options.layout.ranks_per_node, timed_nodes);
    tuning.status = Status::unverified;
    tuning.verified.clear();
    tuning.unsettled.clear();
    return tuning;
  };
  const Manifest::Levels any{for_any(whole.tuning), for_any(whole.other.value())};
  if (parts.size() > 1) {
    for (const Manifest& part : parts) whole.layouts[part.own_layout()] = {part.tuning, part.other};
    whole.tuning = any.tuning;
    whole.other = any.other;
  } else if (!level_differences(whole.tuning, any.tuning).empty() ||
             !level_differences(*whole.other, *any.other).empty()) {
    whole.layouts[any_layout] = any;
  }
  return whole;
}

Manifest decide_bundle(const Model& model, const Dataset& dataset, const TuningOptions& options,
                       const BundleOptions& bundle) {
  std::vector<Manifest> parts;
  for (const TuningOptions& one : options_by_layout(options))
    inherit_failure(parts.emplace_back(manifest_for(model, dataset, one, bundle)));
  return with_all_layouts(model, dataset, options, parts, 0);
}

Manifest emit(const Model& model, const EmitRequest& request, const Launcher& launcher) {
  require_room_for_bundle(request.bundle.out);
  const Dataset dataset = dataset_to_emit(request, launcher);
  Layout otherwise{request.datasets.empty() ? launcher.allocation.nodes : 1};
  if (const auto cores = dataset.machine.cpu.cores)
    otherwise.ranks_per_node = {static_cast<int>(*cores)};
  for (const auto& row : dataset.protocols)
    otherwise.nodes = std::max(otherwise.nodes, row.path == Path::inter ? 2 : 1);
  otherwise = layout_of(dataset.protocols).value_or(layout_of(dataset.traffic).value_or(otherwise));
  const TuningOptions options = request.tuning.resolve(layout_of(dataset).value_or(otherwise));
  Manifest manifest = decide_bundle(model, dataset, options, request.bundle);
  for (const auto& folder : request.datasets) {
    if (fs::is_directory(folder)) manifest.datasets.push_back(absolute_path(folder).string());
  }
  write_bundle(manifest, manifest.home);
  return manifest;
}

Manifest usual_manifest(const Model& model, const Dataset& dataset) {
  const Layout otherwise =
      layout_of(dataset.protocols).value_or(Layout{2, {cores_of(dataset.machine)}});
  Manifest manifest;
  decide_both_levels(model, dataset, {layout_of(dataset).value_or(otherwise)}, manifest);
  return manifest;
}

}  // namespace hatmpi
