#include "openmpi/collectives/common.hpp"

namespace hatmpi::coll {
namespace allgatherv {
namespace {

enum Id { gatherv_bcast = 1, bruck, ring, neighbor, two_proc, sparbit };

std::vector<Algorithm> algorithms() {
  return {
      {.id = gatherv_bcast, .name = "gatherv_bcast", .symbol = "basic_default", .is_layered = true},
      {.id = bruck, .name = "bruck", .symbol = "bruck"},
      {.id = ring, .name = "ring", .symbol = "ring"},
      {.id = neighbor,
       .name = "neighbor",
       .symbol = "neighborexchange",
       .fallback = {ring, is_on_odd_ranks}},
      {.id = two_proc, .name = "two_proc", .symbol = "two_procs", .hazard = Hazard::two_ranks_only},
      {.id = sparbit,
       .name = "sparbit",
       .symbol = "sparbit",
       .since = openmpi_5,
       .hazard = Hazard::mixed_types}};
}

std::map<int, std::map<Bytes, int>> builtin() {
  return {{2, {{0, ring}, {2 * KiB, two_proc}, {4 * KiB, ring}, {8 * KiB, two_proc}}},
          {3,
           {{0, gatherv_bcast},
            {256, neighbor},
            {4 * KiB, ring},
            {8 * KiB, neighbor},
            {16 * KiB, bruck},
            {256 * KiB, neighbor}}},
          {8, {{0, gatherv_bcast}, {KiB, bruck}}},
          {16, {{0, gatherv_bcast}, {128, bruck}, {256 * KiB, ring}}},
          {32, {{0, gatherv_bcast}, {256, bruck}, {8 * KiB, ring}}},
          {64, {{0, gatherv_bcast}, {256, bruck}, {4 * KiB, ring}}},
          {128, {{0, bruck}, {KiB, neighbor}, {64 * KiB, ring}}},
          {256, {{0, bruck}, {KiB, ring}}},
          {512, {{0, bruck}, {512, gatherv_bcast}, {KiB, bruck}, {4 * KiB, neighbor}, {MiB, ring}}},
          {1024, {{0, bruck}, {4 * KiB, neighbor}}}};
}

}  // namespace
}  // namespace allgatherv

CollectiveFacts allgatherv_facts() {
  return {.tuning_order = 9,
          .keyed_by_ignored_arguments = true,
          .rules_read_ignored_type = true,
          .ruling = Ruling::one_for_all_sizes,
          .has_counts = true,
          .algorithms = allgatherv::algorithms(),
          .builtin = allgatherv::builtin()};
}

}  // namespace hatmpi::coll
