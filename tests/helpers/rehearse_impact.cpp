// rehearse_impact SEEDS JOBS PERCENT SPREAD SLOWDOWN ADDED_FAILURES prints how often each verdict
// came on made-up histories, and how often the interval held the truth.
#include <iostream>

#include "rehearsal/job_history.hpp"

int main(int argc, char** argv) {
  using namespace hatmpi;
  const Strings words(argv, argv + argc);
  const PlantedHistory planted{std::stoi(words.at(2)), std::stoi(words.at(3)) * all_jobs / 100,
                               std::stod(words.at(5)), std::stod(words.at(6)),
                               std::stod(words.at(4))};
  std::map<std::string, int> counts{{"covered", 0}};
  for (const auto& name : names_of<Impact>()) counts[name] = 0;
  for (int seed = 1; seed <= std::stoi(words.at(1)); ++seed) {
    const JobComparison result = impact_on(planted, seed);
    ++counts[name_of(result.verdict)];
    const auto& time = result.run_time;
    if (time && time->low <= planted.slowdown && planted.slowdown <= time->high)
      ++counts["covered"];
  }
  for (const auto& [name, count] : counts) std::cout << name << ' ' << count << '\n';
}
