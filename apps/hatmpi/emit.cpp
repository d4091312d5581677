#include "bundle/bundle.hpp"
#include "commands.hpp"
#include "dataset/dataset_file.hpp"
#include "machine/machine_file.hpp"
#include "probe/probe.hpp"
#include "tuning_flags.hpp"

namespace hatmpi {
namespace {

struct EmitFlags {
  std::string machine;
  Strings datasets;
  TuningFlags tuning;
  BundleFlags bundle;
  bool json = false;
};

Dataset dataset_to_emit(const EmitFlags& flags, const Launcher& launcher) {
  if (!flags.datasets.empty()) return merge(load_datasets(flags.datasets));
  if (!flags.machine.empty()) {
    Dataset dataset{load_machine(flags.machine)};
    if (!flags.tuning.layout.nodes)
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

Exit run_emit(const EmitFlags& flags) {
  require_room_for_bundle(flags.bundle.out);
  const Launcher launcher = LaunchFlags().launcher();
  Dataset dataset = dataset_to_emit(flags, launcher);
  Layout otherwise{flags.datasets.empty() ? launcher.allocation.nodes : 1};
  if (const auto cores = dataset.machine.cpu.cores)
    otherwise.ranks_per_node = {static_cast<int>(*cores)};
  for (const auto& row : dataset.protocols)
    otherwise.nodes = std::max(otherwise.nodes, row.path == Path::inter ? 2 : 1);
  const TuningOptions options = flags.tuning.resolve(layout_of(dataset).value_or(otherwise));
  Manifest manifest =
      flags.bundle.manifest_for(load_named_model(flags.tuning.model), std::move(dataset), options);
  for (const auto& folder : flags.datasets) {
    if (fs::is_directory(folder)) manifest.datasets.push_back(absolute_path(folder).string());
  }
  write_bundle(manifest, manifest.home);
  print_bundle(manifest, flags.json);
  return Exit::done;
}

}  // namespace

Action define_emit(CLI::App& command) {
  auto flags = std::make_shared<EmitFlags>();
  flags->bundle.add_to(command);
  command.add_option("--machine", flags->machine, "Predict for this machine file")
      ->type_name("FILE");
  command.add_option("--data", flags->datasets, "Use these measurements")
      ->type_name("DATASET")
      ->excludes("--machine");
  flags->tuning.add_to(command);
  add_json_flag(command, flags->json);
  return [flags] { return run_emit(*flags); };
}

}  // namespace hatmpi
