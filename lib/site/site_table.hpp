#pragma once

#include "bundle/manifest.hpp"

namespace hatmpi {

// One of several bundles, as a command has left or found it.
struct BundleRow {
  fs::path folder;
  std::string partition;
  std::string mpi;
  // In a few words.
  std::string state;
  bool is_current = true;
};

std::string bundle_table(const std::vector<BundleRow>& rows);
Document bundle_table_document(const std::vector<BundleRow>& rows);
bool are_current(const std::vector<BundleRow>& rows);

}  // namespace hatmpi
