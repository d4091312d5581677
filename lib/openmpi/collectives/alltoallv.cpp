#include "openmpi/collectives/common.hpp"

namespace hatmpi::coll {

CollectiveFacts alltoallv_facts() {
  return {.size_key = SizeKey::none,
          .han_since = openmpi_6,
          .han_needs_even_nodes = true,
          .algorithms = {{.id = 1, .name = "basic_linear"}, {.id = 2, .name = "pairwise"}}};
}

}  // namespace hatmpi::coll
