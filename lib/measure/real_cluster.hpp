#pragma once

#include "measure/session.hpp"

namespace hatmpi {

// Starts the worker with the site's launcher, and goes by the wall clock.
class RealCluster : public Cluster {
 public:
  std::unique_ptr<Session> launch(const Site& site, const JobSize& size,
                                  const Environment& settings,
                                  const BundleLoading& bundle) override;
  double now() const override { return now_seconds(); }

 private:
  bool has_started_a_job_ = false;
};

}  // namespace hatmpi
