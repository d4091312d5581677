#pragma once

#include "health/baseline.hpp"
#include "health/health.hpp"
#include "verify/earlier_settings.hpp"
#include "verify/withdrawal.hpp"
#include "workflow/emit.hpp"
#include "workflow/program_stage.hpp"

namespace hatmpi {

struct TuneOptions {
  Campaign campaign;
  BundleOptions bundle;
  fs::path dataset;
  int pairs = VerifyOptions().pairs;
  // Settings to keep if they verify as well as the new ones.
  std::optional<Manifest> earlier = {};
  // A run that the new measurements must not be slower than.
  std::optional<Dataset> baseline = {};
  bool checks_health = true;
  // Go on although a node or a link is slow.
  bool force = false;
  // Then its runs take the place of verification.
  std::optional<ProgramTuning> program = {};
  // Verification withdraws what slows any of these.
  StoredTraces replays = {};
};

enum class TuneOutcome {
  written,
  // The bundle was not in force, or no job ran under it.
  failed,
  // What the time allowed is not worth writing, or not worth more than the bundle that is there.
  out_of_time,
  // A node or a link is slow, so nothing was measured.
  unhealthy,
  slower_than_baseline,
};

struct TuneResult {
  TuneOutcome outcome{};
  CampaignResult measured;
  Manifest manifest;
  Verdict verdict;
  // Whether measuring and verifying both had all the time that they wanted.
  bool complete = true;
  std::optional<Health> health = {};
  std::optional<RunComparison> against_baseline = {};
  // Of the level that does not load by default, where that differs.
  std::optional<Verdict> other_verdict = {};
  std::optional<ProgramOutcome> program = {};
};

// Checks the nodes, measures, decides, verifies and withdraws, and only then writes the bundle.
TuneResult tune(const Site& site, const Model& model, const TuneOptions& options);
// What that would measure in so many seconds.
CostEstimate plan_tuning(const Model& model, PlannedCampaign planned, int pairs, bool checks_health,
                         double seconds);

}  // namespace hatmpi
