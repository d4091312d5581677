#pragma once

#include "bundle/rollout.hpp"
#include "impact/job_comparison.hpp"

// Which jobs got a new generation. Nothing records that, since it follows from the prefix's
// history and each job's start and id.
namespace hatmpi {

// New generations of one name, and when which jobs got them.
struct Exposure {
  struct Period {
    std::time_t from = 0;
    // Of all_jobs. Negative while nobody can be compared, as when hatmpi is off.
    int share = 0;
  };

  std::string name;
  // Empty when it is the default in all.
  std::string partition;
  Strings generations = {};
  // Each lasts until the next.
  std::vector<Period> periods = {};

  // Otherwise the jobs after the change are compared with those before.
  bool is_drawn() const;
};

// Those on trial, or else those of the latest change.
std::vector<Exposure> exposures_in(const std::vector<Event>& history,
                                   const AudienceOf& audience_of);
// The result refers to the jobs.
std::vector<LikeJobs> like_jobs(const Exposure& exposure, const std::vector<AccountedJob>& jobs);

struct ImpactRow {
  // Without a name, it is all others together.
  Exposure exposure;
  JobComparison comparison;
};
std::vector<ImpactRow> impact_of(const std::vector<Exposure>& exposures,
                                 const std::vector<AccountedJob>& jobs);

}  // namespace hatmpi
