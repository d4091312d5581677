#include "rehearsal/job_history.hpp"

#include <cmath>
#include <random>

namespace hatmpi {

std::vector<AccountedJob> made_up_jobs(const PlantedHistory& planted, int seed) {
  std::mt19937_64 random(seed);
  const auto uniform = [&] { return (static_cast<double>(random() >> 11U) + 0.5) / 0x1p53; };
  std::vector<AccountedJob> jobs;
  auto id = static_cast<std::int64_t>(1 + random() % 50'000'000);
  for (int i = 0; i < planted.jobs; ++i, id += 1 + static_cast<int>(random() % 3)) {
    const auto kind = static_cast<int>(std::pow(41, uniform()) - 1);
    const bool got_it = is_in_share(id, planted.share);
    // The difference of two exponentials has heavier tails than a normal variable.
    const double first = std::log(uniform());
    const double noise = (first - std::log(uniform())) / std::sqrt(2.0);
    const double spread = planted.spread * std::pow(2, kind % 3 - 1);
    const double seconds = 600 * std::pow(10, kind * 7 % 40 / 39.0) * std::exp(spread * noise) *
                           (uniform() < 0.05 ? 0.02 : 1) * (got_it ? planted.slowdown : 1);
    const double luck = uniform();
    const Ending ending = luck < 0.05 + (got_it ? planted.added_failures : 0) ? Ending::failed
                          : luck > 0.98                                       ? Ending::timed_out
                          : luck > 0.95                                       ? Ending::cancelled
                                                                              : Ending::completed;
    jobs.push_back({id, "", std::to_string(kind), 1, std::round(seconds), ending});
  }
  return jobs;
}

JobComparison impact_on(const PlantedHistory& planted, int seed) {
  return impact_of({{"new", "", {}, {{0, planted.share}}}}, made_up_jobs(planted, seed))
      .at(0)
      .comparison;
}

}  // namespace hatmpi
