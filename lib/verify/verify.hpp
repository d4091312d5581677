#pragma once

#include "verify/verdict.hpp"

namespace hatmpi {

// Judges the bundle at the manifest's home as it is. Throws OutOfTime when the site's deadline
// leaves no room for two launches with the bundle and two without.
Verdict verify_bundle(const Site& site, const Manifest& manifest, const VerifyOptions& options);

// A verdict that has no timings yet.
Verdict verdict_after(const Screening& screening, const Launches& launches);

}  // namespace hatmpi
