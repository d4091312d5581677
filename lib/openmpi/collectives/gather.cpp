#include "openmpi/collectives/common.hpp"

namespace hatmpi::coll {
namespace gather {
namespace {

enum Id { basic_linear = 1, binomial, linear_sync };

std::vector<Algorithm> algorithms() {
  // Segments are counted in elements, which ranks with different datatypes disagree on.
  const ParameterUse segments{Parameter::segment_bytes, {0}, Hazard::mixed_types};
  return {
      {.id = basic_linear, .name = "basic_linear", .symbol = "basic_linear"},
      // Inner ranks collect blocks in the send type, whose elements may interleave.
      {.id = binomial, .name = "binomial", .symbol = "binomial", .hazard = Hazard::gapped_types},
      {.id = linear_sync,
       .name = "linear_sync",
       .symbol = "linear_sync",
       .parameters = {segments}}};
}

std::map<int, std::map<Bytes, int>> builtin() {
  return {{2,
           {{0, linear_sync},
            {2, basic_linear},
            {4, binomial},
            {32 * KiB, basic_linear},
            {64 * KiB, binomial},
            {128 * KiB, linear_sync}}},
          {4,
           {{0, binomial},
            {KiB, basic_linear},
            {8 * KiB, binomial},
            {32 * KiB, basic_linear},
            {256 * KiB, linear_sync}}},
          {8, {{0, binomial}}},
          {256, {{0, binomial}, {2 * KiB, basic_linear}, {8 * KiB, binomial}}},
          {512, {{0, binomial}}}};
}

}  // namespace
}  // namespace gather

CollectiveFacts gather_facts() {
  return {.tuning_order = 11,
          .size_key = SizeKey::bytes_times_ranks,
          .keyed_by_ignored_arguments = true,
          .rules_read_ignored_type = true,
          .ruling = Ruling::one_for_all_sizes,
          .han_since = oldest_openmpi,
          .han_needs_even_nodes = true,
          .algorithms = gather::algorithms(),
          .builtin = gather::builtin()};
}

}  // namespace hatmpi::coll
