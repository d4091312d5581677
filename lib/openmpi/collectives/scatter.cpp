#include "openmpi/collectives/common.hpp"

namespace hatmpi::coll {

CollectiveFacts scatter_facts() {
  return {.size_key = SizeKey::bytes_times_ranks,
          .keyed_by_ignored_arguments = true,
          .han_since = oldest_openmpi,
          .han_needs_even_nodes = true,
          .algorithms = {{.id = 1, .name = "basic_linear"},
                         {.id = 2, .name = "binomial"},
                         {.id = 3, .name = "linear_nb"}}};
}

}  // namespace hatmpi::coll
