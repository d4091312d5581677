#pragma once

#include "bundle/manifest.hpp"
#include "decide/decide.hpp"
#include "flags.hpp"

namespace hatmpi {

struct LayoutFlags {
  std::optional<int> nodes;
  std::vector<int> ranks_per_node;

  void add_to(CLI::App& command);
  // What the flags leave open comes from `otherwise`.
  Layout resolve(const Layout& otherwise) const;
};

// What shapes a tuning; shared by bench, emit and tune.
struct TuningFlags {
  LayoutFlags layout;
  std::string model;
  std::string workload;
  TuningOptions options;

  void add_to(CLI::App& command);
  TuningOptions resolve(Layout otherwise) const;
};

// What shapes a bundle; shared by emit and tune.
struct BundleFlags {
  std::string out;
  std::string name;
  std::string required_module;
  Trust trust = Trust::confident;
  Text openmpi;
  Text ucx;

  void add_to(CLI::App& command);
  // Decides, for the versions that the flags name.
  Manifest manifest_for(const Model& model, Dataset dataset, TuningOptions options) const;
};

void print_bundle(const Manifest& manifest, bool json, const Document& more = Document::object(),
                  const std::string& more_text = {});

}  // namespace hatmpi
