#include "workflow/stored_run.hpp"

#include "bundle/evidence_files.hpp"
#include "dataset/dataset_file.hpp"
#include "support/error.hpp"
#include "support/log.hpp"

namespace hatmpi {

Dataset load_run_of(const fs::path& folder) {
  return is_bundle(folder) ? carried_by(load_manifest(folder)) : load_dataset(folder);
}

bool has_measurements_from(const fs::path& folder, const fs::path& dataset) {
  const Strings sources = is_bundle(folder) ? load_manifest(folder).datasets : Strings{folder};
  return std::any_of(sources.begin(), sources.end(), [&](const std::string& source) {
    std::error_code absent;
    return fs::equivalent(source, dataset, absent);
  });
}

Dataset measurements_behind(const Manifest& manifest) {
  try {
    Dataset dataset = merge(load_datasets(manifest.datasets));
    if (evidence_files(dataset) == manifest.evidence) return dataset;
  } catch (const InputError& error) {
    log_debug(error.what());
  }
  return carried_by(manifest);
}

}  // namespace hatmpi
