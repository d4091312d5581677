#pragma once

#include "impact/impact.hpp"

// Made-up accounting with a planted truth.
namespace hatmpi {

struct PlantedHistory {
  int jobs = 2000;
  int share = all_jobs / 10;
  // Of the jobs in that share.
  double slowdown = 1;
  double added_failures = 0;
  // Of the logarithm of a typical kind's run time.
  double spread = 0.1;
};

// Forty kinds of job, whose usual times span a factor of ten, and whose spreads span one of four. A
// few kinds make most of the jobs. One job in twenty is a short test under the same name, and one
// in ten ends badly.
std::vector<AccountedJob> made_up_jobs(const PlantedHistory& planted, int seed);
JobComparison impact_on(const PlantedHistory& planted, int seed);

}  // namespace hatmpi
