#pragma once

#include "bundle/drift.hpp"

// Asking again for what a bundle was made for.
namespace hatmpi {

struct Regeneration {
  // With `emit` for a bundle that was only predicted.
  std::string command;
  // Those of `tune`, which end with the bundle's program if it has one. They measure on no more
  // nodes than the bundle was measured on.
  Strings flags;
};

Regeneration regeneration_of(const Manifest& manifest, const fs::path& folder,
                             const WantedLayout& wanted);

}  // namespace hatmpi
