#pragma once

#include "numerics/comparison.hpp"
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
};

// The bundle is not in force, or no job runs under it.
struct BundleFault : std::exception {
  explicit BundleFault(Strings found) : faults(std::move(found)) {}
  const char* what() const noexcept override { return faults[0].c_str(); }
  Strings faults;
};

// The jobs of a verification, with or without the bundle's env.sh, one at a time.
class Launches : public ComparedJobs {
 public:
  Launches(Site site, const Manifest& manifest, const VerifyOptions& options);

  // The first job with the bundle must prove that every node has its settings. Throws BundleFault.
  Session& session(bool with_bundle) override;
  void end() override { session_.reset(); }
  // Runs the action again when its job fails. If that goes on, throws BundleFault with the bundle
  // and RunError without it.
  void with_retries(bool with_bundle, const std::function<void()>& action);

  // Throws BundleFault when another algorithm ran than the bundle names, and JobFailure when the
  // job fails or a result is wrong.
  Sample time(const Check& check, bool with_bundle);
  // The median seconds of a call at the largest size that time() was last given.
  double latest_call_seconds() const { return latest_call_seconds_; }
  double start_seconds() const override { return start_seconds_; }
  // Set when the jobs use TCP on a machine with RDMA, which the options allow.
  const Text& fallback() const { return fallback_; }

  // A rule could not be seen to run, because libmpi hides its calls.
  bool untraced() const { return untraced_; }

  const Site& site() const override { return site_; }
  void set_deadline(double deadline) { site_.deadline = deadline; }
  const Tuning& tuning() const { return manifest_.tuning; }
  const VerifyOptions& options() const { return options_; }

 private:
  void start(bool with_bundle);
  void prove_rule(const Check& check, Bytes bytes, const Answer& answer);

  Site site_;
  const Manifest& manifest_;
  const VerifyOptions& options_;
  RuleProof proof_;
  std::unique_ptr<Session> session_;
  bool with_bundle_ = false;
  bool settings_proved_ = false;
  bool untraced_ = false;
  Text fallback_;
  double latest_call_seconds_ = 0;
  double start_seconds_ = 0;
};

}  // namespace hatmpi
