#pragma once

#include "bundle/manifest.hpp"
#include "machine/differences.hpp"

namespace hatmpi {

struct Drift {
  std::vector<Difference> differences;

  bool is_stale() const;
  bool has_unchecked() const;
};

// The jobs that the user names; either part may be left open.
struct WantedLayout {
  std::optional<int> nodes;
  std::vector<int> ranks_per_node;
};

Drift find_drift(const Manifest& manifest, const fs::path& folder, const Machine& now,
                 const WantedLayout& wanted);
// One sentence per difference between two bundles.
Strings bundle_differences(const Manifest& earlier, const Manifest& later);
// The same for what two levels change.
Strings level_differences(const Tuning& before, const Tuning& after);

}  // namespace hatmpi
