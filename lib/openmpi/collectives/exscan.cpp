#include "openmpi/collectives/common.hpp"

namespace hatmpi::coll {

CollectiveFacts exscan_facts() {
  return {.element_bytes = 4,
          .algorithms = {{.id = 1, .name = "linear"}, {.id = 2, .name = "recursive_doubling"}}};
}

}  // namespace hatmpi::coll
