#pragma once

#include "bundle/drift.hpp"

// Asking again for what a bundle was made for.
namespace hatmpi {

// The flags of `tune`. They measure on no more nodes than the bundle was measured on.
Strings tuning_request(const Manifest& manifest, const WantedLayout& wanted);
// With `emit` for a bundle that was only predicted.
std::string regenerating_command(const Manifest& manifest, const fs::path& folder,
                                 const WantedLayout& wanted);

}  // namespace hatmpi
