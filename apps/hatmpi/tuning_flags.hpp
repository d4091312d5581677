#pragma once

#include "flags.hpp"
#include "workflow/emit.hpp"

namespace hatmpi {

void add_layout_flags(CLI::App& command, WantedLayout& layout);
// Shared by bench, emit and tune.
void add_tuning_flags(CLI::App& command, TuningRequest& request, std::string& model);
// Shared by emit and tune.
void add_bundle_flags(CLI::App& command, BundleOptions& bundle);

// After all other flags, since it excludes those that the file speaks for.
void add_site_file_flag(CLI::App& command, Text& file);

// What tune adds to a bundle's summary.
struct RunOutcome {
  Document results = Document::object();
  std::string verification = {};
  // How to continue a run that was cut short.
  std::string going_on = {};
};
void print_bundle(const Manifest& manifest, const Model& model, bool json,
                  const RunOutcome& run = {});

}  // namespace hatmpi
