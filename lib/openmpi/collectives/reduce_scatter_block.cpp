#include "openmpi/collectives/common.hpp"

namespace hatmpi::coll {

CollectiveFacts reduce_scatter_block_facts() {
  return {.size_key = SizeKey::bytes_times_ranks,
          .element_bytes = 4,
          .algorithms = {{.id = 1, .name = "basic_linear"},
                         {.id = 2, .name = "recursive_doubling"},
                         {.id = 3, .name = "recursive_halving"},
                         {.id = 4, .name = "butterfly"}}};
}

}  // namespace hatmpi::coll
