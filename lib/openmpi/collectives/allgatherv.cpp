#include "openmpi/collectives/common.hpp"

namespace hatmpi::coll {

CollectiveFacts allgatherv_facts() {
  return {.keyed_by_ignored_arguments = true,
          .algorithms = {
              {.id = 1, .name = "gatherv_bcast"},
              {.id = 2, .name = "bruck"},
              {.id = 3, .name = "ring"},
              {.id = 4, .name = "neighbor"},
              {.id = 5, .name = "two_proc", .hazard = Hazard::two_ranks_only},
              {.id = 6, .name = "sparbit", .since = openmpi_5, .hazard = Hazard::mixed_types}}};
}

}  // namespace hatmpi::coll
