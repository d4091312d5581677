#include "openmpi/cliffs.hpp"

#include <limits>

#include "openmpi/algorithm_cost.hpp"

namespace hatmpi {
namespace {

// A few steps more can hide behind one slow one, and a small factor behind the fabric's own ways.
constexpr double least_steps_of_a_cliff = 32;
constexpr double least_factor_of_a_cliff = 4;

// The cost on a machine where only that one thing takes time.
double count_of(Constant counted, Collective collective, const Choice& choice, int ranks,
                Bytes bytes) {
  Physics physics;
  physics.values.at(static_cast<size_t>(counted)) = 1;
  physics.rendezvous_bytes = physics.blocking_rendezvous_bytes =
      std::numeric_limits<double>::infinity();
  return cost_us({physics, {ranks, ranks}}, collective,
                 after_fallbacks(collective, choice, ranks, bytes, sizeof(double)), bytes);
}

}  // namespace

Choice builtin_choice_for_doubles(Collective collective, int ranks, Bytes bytes) {
  return after_fallbacks(collective, builtin_choice(collective, ranks, bytes), ranks, bytes,
                         sizeof(double));
}

SerialWork serial_work(Collective collective, const Choice& choice, int ranks, Bytes bytes) {
  return {count_of(Constant::send_overhead, collective, choice, ranks, bytes),
          count_of(Constant::rank_network_time, collective, choice, ranks, bytes)};
}

bool may_be_a_cliff(Collective collective, int ranks, Bytes bytes) {
  const Choice builtin = builtin_choice_for_doubles(collective, ranks, bytes);
  // Layered Reduce_scatter skips the ranks without a share, which its cost does not count.
  return has_cost(collective, builtin) &&
         !find_algorithm(collective, builtin.algorithm)->is_layered &&
         serial_work(collective, builtin, ranks, bytes).steps >= least_steps_of_a_cliff;
}

bool avoids_a_cliff(Collective collective, const Choice& choice, int ranks, Bytes bytes) {
  if (choice.component != Component::tuned || choice.has_parameters() ||
      !has_cost(collective, choice) || !may_be_a_cliff(collective, ranks, bytes))
    return false;
  const SerialWork before =
      serial_work(collective, builtin_choice(collective, ranks, bytes), ranks, bytes);
  const SerialWork after = serial_work(collective, choice, ranks, bytes);
  return before.steps >= least_factor_of_a_cliff * after.steps &&
         before.bytes >= least_factor_of_a_cliff * after.bytes;
}

}  // namespace hatmpi
