#include "openmpi/algorithm_cost.hpp"

namespace hatmpi {

bool has_cost(Collective collective, const Choice& choice) {
  const Algorithm* algorithm = find_algorithm(collective, choice.algorithm);
  return algorithm != nullptr && algorithm->cost != nullptr;
}

double cost_us(const RoundCosts& rounds, Collective collective, const Choice& choice, Bytes bytes) {
  const Choice real = after_fallbacks(collective, choice, rounds.size, bytes);
  if (!has_cost(collective, real))
    return rounds.doubling_allgather(
        static_cast<double>(buffer_bytes(collective, rounds.size, bytes)));
  return find_algorithm(collective, real.algorithm)->cost(rounds, static_cast<double>(bytes), real);
}

double builtin_cost_us(const RoundCosts& rounds, Collective collective, double bytes) {
  const auto whole = static_cast<Bytes>(bytes);
  return cost_us(rounds, collective, builtin_choice(collective, rounds.size, whole), whole);
}

}  // namespace hatmpi
