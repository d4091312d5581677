#pragma once

#include "bundle/manifest.hpp"
#include "launch/launcher.hpp"
#include "workflow/request.hpp"

namespace hatmpi {

// What shapes a bundle.
struct BundleOptions {
  std::string out;
  std::string name = {};
  std::string required_module = {};
  Trust trust = Trust::confident;
  // The versions to write for, when they are not the machine's own.
  Text openmpi = {};
  Text ucx = {};
  // For the manifest to store.
  Strings request = {};
  std::optional<SitePlace> site = {};
};

// Gives the machine other versions. Throws InputError for an Open MPI that hatmpi does not support.
void retarget(Machine& machine, const Text& openmpi, const Text& ucx);
// Decides, for the versions that the bundle is for.
Manifest manifest_for(const Model& model, Dataset dataset, TuningOptions options,
                      const BundleOptions& bundle);

// The options for each layout that gets rules of its own, the densest first. A program's calls say
// how they lie, so a bundle for programs has one set.
std::vector<TuningOptions> options_by_layout(const TuningOptions& options);
// One bundle from what manifest_for made of each of those, with rules for any layout too.
// `timed_nodes` is how many they were verified on.
Manifest with_all_layouts(const Model& model, const Dataset& dataset, const TuningOptions& options,
                          const std::vector<Manifest>& parts, int timed_nodes);

// All of that, from a dataset that nothing will verify here.
Manifest decide_bundle(const Model& model, const Dataset& dataset, const TuningOptions& options,
                       const BundleOptions& bundle);

struct EmitRequest {
  // Datasets, or else a machine file, or else this node.
  Strings datasets;
  std::string machine;
  TuningRequest tuning;
  BundleOptions bundle;
};

// Writes the bundle.
Manifest emit(const Model& model, const EmitRequest& request, const Launcher& launcher);
// What emit would make of a dataset, without any flag.
Manifest usual_manifest(const Model& model, const Dataset& dataset);

}  // namespace hatmpi
