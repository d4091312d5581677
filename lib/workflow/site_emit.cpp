#include "workflow/site_emit.hpp"

#include "bundle/bundle.hpp"
#include "site/site_folder.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

Manifest predicted(const Model& model, const SiteBundle& bundle, EmitRequest request) {
  const SiteEntry& entry = bundle.entry;
  Dataset dataset{entry.machine};
  auto& stack = dataset.machine.stack;
  // The machine file's UCX belongs to the Open MPI that it was probed with.
  if (bundle.mpi.openmpi &&
      parse_version(*bundle.mpi.openmpi) != parse_version(stack.openmpi.value_or(""))) {
    stack.ucx.reset();
    stack.ucx_protocols.reset();
  }
  request.tuning.layout = {entry.layout.nodes, entry.layout.ranks_per_node};
  BundleOptions& options = request.bundle;
  options.out = fs::path(options.out) / entry.name();
  options.name = entry.partition;
  options.openmpi = bundle.mpi.openmpi;
  options.ucx = bundle.mpi.ucx;
  options.site = bundle.place;
  options.site->inputs[origin_input] = predicted_origin;
  try {
    return decide_bundle(model, dataset, request.tuning.resolve(entry.layout), options);
  } catch (const InputError& error) {
    entry.source.fail(error.what());
  }
}

}  // namespace

std::vector<BundleRow> emit_site(const Model& model, const fs::path& site_file,
                                 const EmitRequest& request, const Launcher& launcher) {
  const std::vector<SiteBundle> bundles = bundles_of_site(site_file, launcher.environment);
  std::vector<BundleRow> rows;
  std::vector<Manifest> manifests;
  for (const SiteBundle& bundle : bundles) {
    const fs::path folder = fs::path(request.bundle.out) / bundle.entry.name();
    BundleRow& row = rows.emplace_back(
        BundleRow{folder, bundle.entry.partition, bundle.entry.mpi.label(), "predicted"});
    require_room_for_bundle(folder);
    if (is_bundle(folder) && is_measured(load_manifest(folder))) {
      const std::string fault = why_not_current(folder, bundle.place);
      row.state = "measured, and so kept" + (fault.empty() ? "" : "; " + fault);
      row.is_current = fault.empty();
      continue;
    }
    log_info("predicting " + bundle.entry.name());
    manifests.push_back(predicted(model, bundle, request));
  }
  prepare_site_folder(request.bundle.out, bundles);
  for (Manifest& manifest : manifests) write_bundle(manifest, manifest.home);
  return rows;
}

}  // namespace hatmpi
