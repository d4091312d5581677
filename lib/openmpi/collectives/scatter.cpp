#include "openmpi/collectives/common.hpp"

namespace hatmpi::coll {
namespace scatter {
namespace {

enum Id { basic_linear = 1, binomial, linear_nb };

std::vector<Algorithm> algorithms() {
  return {{.id = basic_linear, .name = "basic_linear", .symbol = "basic_linear"},
          {.id = binomial, .name = "binomial", .symbol = "binomial"},
          {.id = linear_nb, .name = "linear_nb", .symbol = "linear_nb"}};
}

std::map<int, std::map<Bytes, int>> builtin() {
  return {
      {2, {{0, linear_nb}, {2, basic_linear}, {128 * KiB, linear_nb}, {256 * KiB, basic_linear}}},
      {4,
       {{0, binomial},
        {2 * KiB, basic_linear},
        {4 * KiB, binomial},
        {8 * KiB, basic_linear},
        {32 * KiB, linear_nb},
        {MiB, basic_linear}}},
      {8, {{0, binomial}, {16 * KiB, linear_nb}, {MiB, basic_linear}}},
      {16, {{0, binomial}, {16 * KiB, basic_linear}, {32 * KiB, linear_nb}}},
      {32, {{0, binomial}, {512, linear_nb}, {8 * KiB, binomial}, {16 * KiB, linear_nb}}},
      {64, {{0, binomial}, {512, linear_nb}}}};
}

}  // namespace
}  // namespace scatter

CollectiveFacts scatter_facts() {
  return {.tuning_order = 12,
          .size_key = SizeKey::bytes_times_ranks,
          .keyed_by_ignored_arguments = true,
          .rules_read_ignored_type = true,
          .ruling = Ruling::one_for_all_sizes,
          .han_since = oldest_openmpi,
          .han_needs_even_nodes = true,
          .algorithms = scatter::algorithms(),
          .builtin = scatter::builtin()};
}

}  // namespace hatmpi::coll
