// For benchmarks/health.py: checks the health of a rehearsal cluster in which one node in a hundred
// is slow, and prints a line of JSON per seed.
//
//   rehearse_health NODES TEST|all SLOWDOWN NODE_DEVIATION SEEDS
#include <iostream>
#include <set>

#include "health/health_text.hpp"
#include "rehearsal/cluster.hpp"
#include "support/document.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

Document rehearse_health(const Strings& arguments, unsigned seed) {
  const int nodes = std::stoi(arguments.at(1));
  const auto only = from_name<NodeTest>(arguments.at(2));
  const double slowdown = std::stod(arguments.at(3));
  std::mt19937 random(seed);
  std::set<Team> planted;
  while (slowdown > 1 && std::ssize(planted) < divide_up(nodes, 100))
    planted.insert({static_cast<int>(random() % nodes)});
  Scenario scenario{.launch_seconds = 10};
  scenario.noise.node = std::stod(arguments.at(4));
  scenario.slowdown = [&](const Team& team, NodeTest test, const std::string&) {
    return planted.contains(team) && only.value_or(test) == test ? slowdown : 1;
  };
  const Site site = rehearsal_site(rehearsal_machine(), scenario, seed);
  try {
    const Health health = check_health(site, {nodes, 32});
    const Teams named = health.slow_teams(1);
    const auto found = std::count_if(named.begin(), named.end(),
                                     [&](const Team& team) { return planted.contains(team); });
    return {{"planted", planted.size()},
            {"found", found},
            {"accused", std::ssize(named) - found + std::ssize(health.slow_teams(2))},
            {"findings", health_document(health, {})["findings"]},
            {"cluster_seconds", site.now()}};
  } catch (const RunError&) {
    // Among so many launches, two in a row can fail.
    return {{"failed", true}};
  }
}

}  // namespace
}  // namespace hatmpi

int main(int argc, char** argv) try {
  const hatmpi::Strings arguments(argv, argv + argc);
  hatmpi::set_verbosity(hatmpi::Verbosity::errors);
  for (unsigned seed = 0; seed < std::stoul(arguments.at(5)); ++seed)
    std::cout << hatmpi::to_json(hatmpi::rehearse_health(arguments, seed), -1);
} catch (const std::exception& error) {
  hatmpi::log_error(error.what());
  return 1;
}
