#pragma once

#include <cstdint>

namespace hatmpi {

inline constexpr int all_jobs = 10'000;

// Whether the job gets a generation that is on trial in `share` of all_jobs. A larger share keeps
// the jobs of a smaller one. loaders/bundles.sh makes the same choice.
bool is_in_share(std::int64_t job_id, int share);

}  // namespace hatmpi
