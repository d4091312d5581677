#pragma once

#include "flags.hpp"
#include "workflow/emit.hpp"

namespace hatmpi {

void add_layout_flags(CLI::App& command, WantedLayout& layout);
// Shared by bench, emit and tune.
void add_tuning_flags(CLI::App& command, TuningRequest& request, std::string& model);
// Shared by emit and tune.
void add_bundle_flags(CLI::App& command, BundleOptions& bundle);

void print_bundle(const Manifest& manifest, bool json, const Document& more = Document::object(),
                  const std::string& more_text = {});

}  // namespace hatmpi
