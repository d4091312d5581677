#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "openmpi/version.hpp"
#include "support/names.hpp"
#include "support/units.hpp"

namespace hatmpi {

// The values are Open MPI's own ids.
enum class Collective {
  allgather,
  allgatherv,
  allreduce,
  alltoall,
  alltoallv,
  alltoallw,
  barrier,
  bcast,
  exscan,
  gather,
  gatherv,
  reduce,
  reduce_scatter,
  reduce_scatter_block,
  scan,
  scatter,
  scatterv,
};
constexpr auto spellings(Collective) {
  return std::array{"allgather",      "allgatherv",
                    "allreduce",      "alltoall",
                    "alltoallv",      "alltoallw",
                    "barrier",        "bcast",
                    "exscan",         "gather",
                    "gatherv",        "reduce",
                    "reduce_scatter", "reduce_scatter_block",
                    "scan",           "scatter",
                    "scatterv"};
}

// Those that hatmpi measures and writes rules for.
inline constexpr std::array tunable_collectives{
    Collective::allreduce, Collective::alltoall,       Collective::bcast,  Collective::reduce,
    Collective::allgather, Collective::reduce_scatter, Collective::barrier};
inline constexpr std::array usual_collectives{Collective::allreduce, Collective::alltoall};

// The legal calls that an algorithm gets wrong.
enum class Hazard { none, non_commutative, two_ranks_only, mixed_types, gapped_types, in_place };
constexpr auto spellings(Hazard) {
  return std::array{"none",        "non_commutative", "two_ranks_only",
                    "mixed_types", "gapped_types",    "in_place"};
}

// What an algorithm with the hazard does, to follow its name in a sentence.
std::string explanation_of(Hazard hazard);
inline constexpr const char* size_split_hazard =
    "can hang an in-place call whose ranks pass different ignored counts";

struct Algorithm {
  int id;
  std::string_view name;
  // After "ompi_coll_base_<collective>_intra_" in libmpi.
  std::string_view symbol = {};
  Hazard hazard = Hazard::none;
  // The rule's fan-in/out column.
  int fan = 0;
  Version since = {};
  // The release from which the hazard is gone.
  std::optional<Version> mended_in = {};
};

// What a rule's "message size" is, in terms of the size that OSU prints.
enum class SizeKey { bytes, bytes_times_ranks, none };

struct CollectiveFacts {
  SizeKey size_key = SizeKey::bytes;
  // Reductions are measured on floats, like OSU's.
  Bytes element_bytes = 1;
  std::vector<Algorithm> algorithms = {};
  // Collectives that can run on top of this one, and so obey its rules.
  std::vector<Collective> leaks_into = {};
  // Its size key comes from arguments that MPI ignores on some ranks, so ranks can look up
  // different rules in one call.
  bool keyed_by_ignored_arguments = false;
};

const CollectiveFacts& facts_of(Collective collective);
const Algorithm* find_algorithm(Collective collective, int id);
// Ignores letter case and the difference between '-', '_' and ' '.
const Algorithm* find_algorithm(Collective collective, std::string_view name);
Strings algorithm_names(Collective collective);
Bytes rule_key(Collective collective, int ranks, Bytes bytes);
// The largest buffer that one rank passes.
inline Bytes buffer_bytes(Collective collective, int ranks, Bytes bytes) {
  return std::max(bytes, rule_key(collective, ranks, bytes));
}
// Throws InputError for a name that hatmpi does not tune.
std::vector<Collective> parse_tunable_collectives(const Strings& names);

}  // namespace hatmpi
