#pragma once

#include "assess/checks.hpp"
#include "assess/comparison.hpp"
#include "bundle/manifest.hpp"
#include "measure/session.hpp"

namespace hatmpi {

struct CheckResult {
  Check check;
  Comparison comparison;
  bool significant_loss = false;
};

struct Verdict {
  // What shows the bundle is not in force, or breaks a result.
  Strings faults;
  std::vector<CheckResult> results;
  // Over all that the bundle means to change.
  std::optional<Comparison> overall;
  int launches = 0;

  bool has_loss() const;
  bool passes() const { return faults.empty() && !has_loss(); }
  // The overall figure first.
  std::vector<Verified> figures() const;
  Document document() const;
  std::string text() const;
};

struct VerifyOptions {
  Layout layout;
  Plan plan;
  // Launches with the bundle, and as many without. A suspected loss gets up to four times more.
  int pairs = 4;
  // Another bundle to compare with, in place of the untouched default.
  const Manifest* rival = nullptr;
};

// Alternates fresh launches with and without the bundle's env.sh. Throws OutOfTime when the site's
// deadline leaves no room for two of each.
Verdict verify_bundle(const Site& site, const Manifest& manifest, const VerifyOptions& options);

// Puts an earlier tuning's settings in the manifest, if on this machine they pass verification and
// are no slower than the manifest's own. Unchanged settings spare users a change in behaviour.
std::optional<Verdict> keep_if_as_good(const Site& site, const Tuning& earlier, Manifest& manifest,
                                       const VerifyOptions& options);

// Verifies the tuning in a scratch folder beside the manifest's home, and withdraws what loses
// until the rest passes. The manifest then holds what is safe to write.
Verdict verify_and_withdraw(const Site& site, Manifest& manifest, const VerifyOptions& options);

}  // namespace hatmpi
