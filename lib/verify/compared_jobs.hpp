#pragma once

#include "measure/experiment.hpp"
#include "openmpi/cell.hpp"

namespace hatmpi {

// Jobs of a layout under a baseline and under one other arm, one at a time.
class ComparedJobs {
 public:
  ComparedJobs(Site site, const Layout& layout, Arm baseline, Arm changed);
  virtual ~ComparedJobs() = default;

  // The running job if it is of that kind, or else a fresh one.
  Session& session(bool changed);
  // To get a fresh job next.
  void end() { session_.reset(); }
  // Runs the action again in a fresh job when its job fails, and gives up if that goes on.
  void retrying(bool changed, const std::function<void()>& action);
  // Throws RunError.
  virtual void give_up(bool changed, const JobFailure& failure) const;

  const Arm& arm(bool changed) const { return changed ? changed_ : baseline_; }
  int launches() const { return launches_; }
  const Site& site() const { return site_; }
  void set_deadline(double deadline) { site_.deadline = deadline; }

 private:
  // Called for each new job under the other arm.
  virtual void examine(Session& /*session*/) {}

  Site site_;
  JobSize size_;
  Arm baseline_;
  Arm changed_;
  std::unique_ptr<Session> session_;
  bool is_changed_ = false;
  int launches_ = 0;
};

}  // namespace hatmpi
