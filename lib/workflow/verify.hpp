#pragma once

#include "verify/verify.hpp"

namespace hatmpi {

// Throws InputError for a bundle that was moved, whose files point elsewhere.
Manifest load_bundle_in_place(const std::string& bundle);
// As much of a bundle's layout as the site has room for.
Layout layout_to_verify(const Layout& tuned_for, const Site& site);

struct KeptVerdict {
  Verdict verdict;
  // Changes that broke a legal call were taken out of the bundle.
  bool withdrawn = false;
};

// Verifies a bundle and keeps the verdict: failed changes in the datasets that it was made from,
// and the status in its manifest. A bundle that is installed, or was edited by hand, stays as it
// is.
KeptVerdict verify_and_keep_verdict(const Site& site, const Manifest& manifest,
                                    const VerifyOptions& options);

}  // namespace hatmpi
