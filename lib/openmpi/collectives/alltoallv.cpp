#include "openmpi/collectives/common.hpp"

namespace hatmpi::coll {
namespace alltoallv {
namespace {

enum Id { basic_linear = 1, pairwise };

std::vector<Algorithm> algorithms() {
  return {{.id = basic_linear, .name = "basic_linear", .symbol = "basic_linear"},
          {.id = pairwise, .name = "pairwise", .symbol = "pairwise"}};
}

std::map<int, std::map<Bytes, int>> builtin() {
  return {{2, {{0, pairwise}}},       {4, {{0, basic_linear}}}, {64, {{0, pairwise}}},
          {128, {{0, basic_linear}}}, {256, {{0, pairwise}}},   {1024, {{0, basic_linear}}}};
}

}  // namespace
}  // namespace alltoallv

CollectiveFacts alltoallv_facts() {
  return {.tuning_order = 8,
          .size_key = SizeKey::none,
          .ruling = Ruling::one_for_all_sizes,
          .has_counts = true,
          .han_since = openmpi_6,
          .han_needs_even_nodes = true,
          .han_needs_xpmem = true,
          .algorithms = alltoallv::algorithms(),
          .builtin = alltoallv::builtin()};
}

}  // namespace hatmpi::coll
