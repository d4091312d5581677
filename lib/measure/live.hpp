#pragma once

#include <memory>

#include "dataset/journal.hpp"
#include "measure/measurer.hpp"
#include "measure/session.hpp"
#include "measure/trace.hpp"

namespace hatmpi {

struct LiveOptions {
  int nodes = 1;
  Pace pace;
  // The launch-time settings and the threshold to measure under, and how rows name them.
  Environment settings;
  std::string settings_label = "default";
  bool allow_tcp_fallback = false;
};

// Settings that switch off a bundle which the site installed through its parameter files.
Environment without_installed_bundle(const Machine& machine);

std::string measure_request(const std::string& operation, int ranks, int ranks_per_node,
                            Bytes bytes, const Strings& variants, const Pace& pace,
                            bool with_control);
inline constexpr const char* untouched_variant = "default:0:0:0:0";

// Measures in one launch per layout. After a hang or a crash it launches again, and it gives up on
// a candidate that has failed twice.
class LiveMeasurer : public Measurer {
 public:
  LiveMeasurer(const Site& site, LiveOptions options, Journal& journal);

  std::vector<Measurement> measure(const Batch& batch) override;
  bool offers(const Cell& cell, const Choice& choice) const override;
  double seconds_for(double time_us) const override;
  bool includes_default() const override { return true; }
  int launches() const { return launches_; }
  // Candidates that gave no row, because something else ran in their place.
  const std::vector<Failure>& discarded() const { return discarded_; }

 private:
  Session& session_for(int ranks_per_node);
  std::vector<Measurement> attempt(const Batch& batch);
  Component served_by(const Cell& cell, const Choice& choice, const Trace& trace);
  std::optional<Measurement> row_from(const Batch& batch, const Choice& choice,
                                      const Answer& answer);

  const Site& site_;
  LiveOptions options_;
  Journal& journal_;
  std::unique_ptr<Session> session_;
  // Asked only once a call has shown nothing.
  std::optional<bool> can_trace_;
  std::vector<Failure> discarded_;
  int launch_ = 0;
  int launches_ = 0;
  int batch_ = 0;
};

// Wall time per choice, for estimates before any launch.
double live_seconds_for(const Pace& pace, double time_us);

}  // namespace hatmpi
