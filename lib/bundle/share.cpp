#include "bundle/share.hpp"

namespace hatmpi {

// Squaring breaks up the strides in which a user's jobs are numbered, and a shell can do it too.
bool is_in_share(std::int64_t job_id, int share) {
  constexpr std::int64_t prime = 2'147'483'647;
  std::int64_t mixed = job_id;
  for (int round = 0; round < 3; ++round) {
    mixed = (mixed + 1'234'567'891) % prime;
    mixed = mixed * mixed % prime;
  }
  return mixed % all_jobs < share;
}

}  // namespace hatmpi
