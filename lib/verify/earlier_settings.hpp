#pragma once

#include "verify/verify.hpp"

namespace hatmpi {

// Puts an earlier tuning's settings in the manifest, if on this machine they verify as well as its
// own and are no slower. Unchanged settings spare users a change in behaviour.
std::optional<Verdict> keep_if_as_good(const Site& site, const Tuning& earlier, Manifest& manifest,
                                       const VerifyOptions& options);

}  // namespace hatmpi
