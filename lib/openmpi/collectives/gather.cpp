#include "openmpi/collectives/common.hpp"

namespace hatmpi::coll {

CollectiveFacts gather_facts() {
  // Segments are counted in elements, which ranks with different datatypes disagree on.
  const ParameterUse segments{Parameter::segment_bytes, {0}, Hazard::mixed_types};
  return {.size_key = SizeKey::bytes_times_ranks,
          .keyed_by_ignored_arguments = true,
          .han_since = oldest_openmpi,
          .han_needs_even_nodes = true,
          .algorithms = {{.id = 1, .name = "basic_linear"},
                         {.id = 2, .name = "binomial", .parameters = {segments}},
                         {.id = 3, .name = "linear_sync", .parameters = {segments}}}};
}

}  // namespace hatmpi::coll
