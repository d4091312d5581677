#pragma once

#include "verify/verify.hpp"

namespace hatmpi {

// Throws InputError for a bundle that was moved, whose files point elsewhere. An earlier
// release's working copy is first written again as `install` would publish it.
Manifest load_bundle_in_place(const std::string& bundle);
// What a job with that many ranks on each node is timed with. A bundle with one layout is always
// timed as that.
inline Manifest part_to_verify(const Manifest& manifest, int ranks_per_node) {
  return manifest.has_several_layouts() ? manifest.for_layout(ranks_per_node) : manifest;
}
// As much of a bundle's layout as the site has room for.
Layout layout_to_verify(const Layout& tuned_for, const Site& site);

struct KeptVerdict {
  Verdict verdict;
  // Changes that broke a legal call were taken out of the bundle.
  bool withdrawn = false;
  // Of the level that does not load by default, where that differs and there was time for it.
  std::optional<Verdict> other = {};
  // The bundle passed, but that does not undo its earlier failure.
  bool stays_failed = false;

  bool passes() const { return verdict.passes() && (!other || other->passes()) && !stays_failed; }
};

// Verifies both levels and keeps the verdicts: failed changes in the datasets that the bundle was
// made from, and the status in its manifest. An installed generation stays as it is, and gets a
// failure noted beside it. A bundle that was edited by hand only stays.
KeptVerdict verify_and_keep_verdict(const Site& site, const Manifest& manifest,
                                    const VerifyOptions& options);

// Keeps a program's significant loss as the bundle's failure, or lets its figure undo that.
void keep_programs_verdict(const Manifest& manifest, const Verified& figure, bool loses);

}  // namespace hatmpi
