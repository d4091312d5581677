#include "verify/compared_jobs.hpp"

#include <utility>

#include "policy/policy.hpp"

namespace hatmpi {

ComparedJobs::ComparedJobs(Site site, const Layout& layout, Arm baseline, Arm changed)
    : site_(std::move(site)),
      size_(site_.job(layout.nodes, layout.densest())),
      baseline_(std::move(baseline)),
      changed_(std::move(changed)) {
  baseline_.is_baseline = true;
}

Session& ComparedJobs::session(bool changed) {
  if (session_ && is_changed_ == changed) return *session_;
  end();
  retrying(changed, [&] {
    session_ = launch(site_, size_, arm(changed));
    is_changed_ = changed;
    ++launches_;
    if (changed) examine(*session_);
  });
  return *session_;
}

void ComparedJobs::retrying(bool changed, const std::function<void()>& action) {
  bool is_retry = false;
  try {
    with_retries(
        [&] {
          if (std::exchange(is_retry, true)) end();
          action();
        },
        policy::launch_attempts);
  } catch (const JobFailure& failure) {
    end();
    give_up(changed, failure);
  }
}

void ComparedJobs::give_up(bool changed, const JobFailure& failure) const {
  throw RunError("{} {}, {}", changed ? "under" : "without", changed_.label, failure.what());
}

}  // namespace hatmpi
