#pragma once

#include "numerics/comparison.hpp"
#include "replay/stored_trace.hpp"
#include "verify/conformance.hpp"
#include "verify/in_force.hpp"

namespace hatmpi {

struct VerifyOptions {
  Layout layout;
  Plan plan;
  // Launches with the bundle, and as many without. What they leave open gets up to eight times
  // more.
  int pairs = 4;
  bool allow_tcp_fallback = false;
  // Another bundle to compare with, in place of the untouched default.
  const Manifest* rival = nullptr;
  StoredTraces replays = {};
};

// The bundle is not in force, or no job runs under it.
struct BundleFault : std::exception {
  explicit BundleFault(Strings found) : faults(std::move(found)) {}
  const char* what() const noexcept override { return faults[0].c_str(); }
  Strings faults;
};

// The jobs of a verification. The first with the bundle must prove that every node has its
// settings.
class Launches : public ComparedJobs {
 public:
  Launches(const Site& site, const Manifest& manifest, const VerifyOptions& options);

  // Throws BundleFault with the bundle.
  void give_up(bool with_bundle, const JobFailure& failure) const override;

  // Throws BundleFault when another algorithm ran than the bundle names, and JobFailure when the
  // job fails or a result is wrong.
  Sample time(const Check& check, bool with_bundle);
  std::vector<Sample> time_in_fresh_job(const std::vector<Check>& checks, bool with_bundle);
  // False when the bundle can change the time of empty messages.
  bool has_control() const;
  // The median seconds of a call at the largest size that time() was last given.
  double latest_call_seconds() const { return latest_call_seconds_; }
  // Set when the jobs use TCP on a machine with RDMA, which the options allow.
  const Text& fallback() const { return fallback_; }
  // A rule could not be seen to run, because libmpi hides its calls.
  bool untraced() const { return untraced_; }

  const Tuning& tuning() const { return manifest_.tuning; }
  const VerifyOptions& options() const { return options_; }

 private:
  void examine(Session& job) override;
  void prove_rule(const Check& check, Bytes bytes, const Answer& answer);

  const Manifest& manifest_;
  const VerifyOptions& options_;
  RuleProof proof_;
  bool settings_proved_ = false;
  bool untraced_ = false;
  Text fallback_;
  double latest_call_seconds_ = 0;
};

}  // namespace hatmpi
