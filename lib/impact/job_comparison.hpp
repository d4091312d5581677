#pragma once

#include "impact/accounting.hpp"
#include "support/names.hpp"

// Jobs with a generation against like jobs without it.
namespace hatmpi {

// Jobs that differ only in whether they got it: without, and with.
using LikeJobs = std::array<std::vector<const AccountedJob*>, 2>;

struct EndingCount {
  // Without, and with.
  std::array<int, 2> jobs{};
  bool is_more_frequent = false;
};

// The worst first.
enum class Impact { harm, open, no_harm, gain };
constexpr auto spellings(Impact) { return std::array{"harm", "open", "no_harm", "gain"}; }

struct JobComparison {
  // Only of kinds that ran both ways: without, and with.
  std::array<int, 2> jobs{};
  // The run time with it over that without, for jobs that completed, and a 95% interval. Nothing
  // with too few of them.
  struct RunTime {
    double ratio, low, high;
  };
  std::optional<RunTime> run_time = {};
  bool is_slower = false;
  std::map<Ending, EndingCount> endings = {};
  Impact verdict = Impact::open;
  // Of both sides together, for an open verdict. Nothing when there is nothing to go by.
  std::optional<std::int64_t> more_jobs = {};
};

// `comparisons` is how many share the chance of a false alarm.
JobComparison compare_jobs(const std::vector<LikeJobs>& groups, int comparisons = 1);

}  // namespace hatmpi
