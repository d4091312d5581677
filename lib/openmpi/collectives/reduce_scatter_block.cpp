#include "openmpi/collectives/common.hpp"

namespace hatmpi::coll {
namespace reduce_scatter_block {
namespace {

enum Id { basic_linear = 1, recursive_doubling, recursive_halving, butterfly };

std::vector<Algorithm> algorithms() {
  return {
      {.id = basic_linear, .name = "basic_linear", .symbol = "basic_linear", .is_layered = true},
      {.id = recursive_doubling, .name = "recursive_doubling", .symbol = "recursivedoubling"},
      {.id = recursive_halving, .name = "recursive_halving", .symbol = "recursivehalving"},
      {.id = butterfly, .name = "butterfly", .symbol = "butterfly"}};
}

std::map<int, std::map<Bytes, int>> builtin() {
  return {{2,
           {{0, recursive_doubling},
            {4, butterfly},
            {8, recursive_halving},
            {16, butterfly},
            {128, recursive_halving},
            {256, butterfly},
            {4 * KiB, recursive_halving},
            {8 * KiB, butterfly},
            {128 * KiB, basic_linear}}},
          {4,
           {{0, recursive_halving},
            {8, recursive_doubling},
            {32, butterfly},
            {256, recursive_halving},
            {8 * KiB, butterfly},
            {16 * KiB, recursive_halving},
            {MiB, basic_linear}}},
          {8,
           {{0, basic_linear},
            {4, recursive_halving},
            {32, butterfly},
            {128, recursive_halving},
            {512 * KiB, basic_linear},
            {4 * MiB, butterfly}}},
          {16,
           {{0, basic_linear},
            {32, recursive_halving},
            {512 * KiB, basic_linear},
            {2 * MiB, recursive_halving},
            {4 * MiB, butterfly}}},
          {32,
           {{0, recursive_halving},
            {4, basic_linear},
            {16, butterfly},
            {64 * KiB, basic_linear},
            {256 * KiB, butterfly}}}};
}

}  // namespace
}  // namespace reduce_scatter_block

CollectiveFacts reduce_scatter_block_facts() {
  return {.tuning_order = 10,
          .size_key = SizeKey::bytes_times_ranks,
          .element_bytes = 4,
          .ucc_takes_ranges = false,
          .algorithms = reduce_scatter_block::algorithms(),
          .builtin = reduce_scatter_block::builtin()};
}

}  // namespace hatmpi::coll
