#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <map>
#include "openmpi/parameters.hpp"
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

// The legal calls that an algorithm gets wrong.
enum class Hazard {
  none,
  non_commutative,
  two_ranks_only,
  mixed_types,
  gapped_types,
  in_place,
  shifted_types
};
constexpr auto spellings(Hazard) {
  return std::array{"none",         "non_commutative", "two_ranks_only", "mixed_types",
                    "gapped_types", "in_place",        "shifted_types"};
}

// What an algorithm with the hazard does, to follow its name in a sentence.
std::string explanation_of(Hazard hazard);
inline constexpr const char* size_split_hazard =
    "can hang an in-place call whose ranks pass different ignored counts";

struct Choice;
class RoundCosts;
class ScheduleBuilder;

// A parameter that an algorithm obeys.
struct ParameterUse {
  Parameter parameter{};
  // Zero leaves it unset.
  std::vector<int> values_to_try{0};
  // What setting it brings with it.
  Hazard hazard = Hazard::none;
};

// Open MPI silently runs another algorithm for some calls.
struct Fallback {
  struct Call {
    int ranks;
    Bytes bytes;
    Bytes elements;
    const Choice& choice;
  };
  int to = 0;
  bool (*when)(const Call& call) = nullptr;
};

struct Algorithm {
  // Open MPI's number and name for it.
  int id = 0;
  std::string_view name = {};
  // After "ompi_coll_base_<collective>_intra_" in libmpi. Without it, it is never measured or
  // written.
  std::string_view symbol = {};
  Version since = {};
  Hazard hazard = Hazard::none;
  // The release from which the hazard is gone.
  std::optional<Version> mended_in = {};
  // The rule's fan-in/out column.
  int fan = 0;
  std::vector<ParameterUse> parameters = {};
  Fallback fallback = {};
  // The id of an algorithm whose behaviour it mostly shares.
  std::optional<int> variant_of = {};
  // It runs tuned's built-in choice of other collectives.
  bool is_layered = false;
  // It sends with MPI_Isend. The others send as MPI_Send does, which stays eager for longer.
  bool uses_isend = false;
  // It packs and unpacks the blocks in every round, which for a GPU's buffers goes through the
  // host.
  bool copies_through_the_host = false;
  // Every rank collects the whole vector of every other, so its memory grows with both.
  bool gathers_all_vectors = false;
  // Microseconds for a size as OSU prints it. Without it, the algorithm is never predicted.
  double (*cost)(const RoundCosts& rounds, double bytes, const Choice& choice) = nullptr;
  // Writes one rank's messages. Without it, the algorithm is never simulated.
  void (*schedule)(ScheduleBuilder& out, Bytes elements, const Choice& choice) = nullptr;

  bool is_swept() const { return !symbol.empty() && hazard != Hazard::two_ranks_only; }
};

// What a rule's "message size" is, in terms of the size that OSU prints.
enum class SizeKey { bytes, bytes_times_ranks, none };

// Which rules hatmpi writes for a range of rank counts.
enum class Ruling { by_size, one_for_all_sizes, none };

// Everything about one collective. Each has a file in collectives/ that fills this in.
struct CollectiveFacts {
  // Set for those that hatmpi measures and writes rules for; the lowest comes first.
  std::optional<int> tuning_order = {};
  bool tuned_by_default = false;
  SizeKey size_key = SizeKey::bytes;
  // Its size key comes from arguments that MPI ignores on some ranks, so ranks can look up
  // different rules in one call.
  bool keyed_by_ignored_arguments = false;
  // Any rule for it makes tuned read the send type, also where MPI ignores that.
  bool rules_read_ignored_type = false;
  Ruling ruling = Ruling::by_size;
  // It takes a count for each rank, and its size is the mean block.
  bool has_counts = false;
  // Reductions are measured on floats, like OSU's.
  Bytes element_bytes = 1;
  // Collectives that can run on top of this one, and so obey its rules.
  std::vector<Collective> leaks_into = {};
  // The first release whose han serves it, if any does.
  std::optional<Version> han_since = {};
  // Microseconds under han, from its two levels. Without it, han is never predicted.
  double (*han_cost)(const RoundCosts& rounds, double bytes) = nullptr;
  // Whether han gives it up when the nodes hold unequal numbers of ranks.
  bool han_needs_even_nodes = false;
  // Whether han gives it up when the ranks of a node cannot map each other's memory.
  bool han_needs_xpmem = false;
  // Each rank decides alone to leave UCC for a derived datatype, and the others wait for it. That
  // is safe only where all ranks have one datatype, as in a reduction.
  Hazard ucc_hazard = Hazard::mixed_types;
  // Whether UCC can be given ranges of its sizes.
  bool ucc_takes_ranges = true;
  // Between nodes, nearly all of its time is spent at the adapter.
  bool is_bound_by_the_adapter = false;
  std::vector<Algorithm> algorithms = {};
  // tuned's own choice for a tunable collective: from ranks, then from bytes, to an algorithm. An
  // integration test holds it against the algorithms that really run.
  std::map<int, std::map<Bytes, int>> builtin = {};
};

const CollectiveFacts& facts_of(Collective collective);
inline bool is_tunable(Collective collective) {
  return facts_of(collective).tuning_order.has_value();
}
inline bool takes_rules(Collective collective) {
  return is_tunable(collective) && facts_of(collective).ruling != Ruling::none;
}
inline bool takes_one_rule(Collective collective) {
  return facts_of(collective).ruling == Ruling::one_for_all_sizes;
}
const std::vector<Collective>& tunable_collectives();
// Those up to Barrier in that order. Programs spend most time in them, and the model knows them.
std::vector<Collective> main_collectives();
// Those that are tuned by default.
std::vector<Collective> usual_collectives();
const Algorithm* find_algorithm(Collective collective, int id);
// Ignores letter case and the difference between '-', '_' and ' '.
const Algorithm* find_algorithm(Collective collective, std::string_view name);
// As the variable that forces an algorithm takes it: by its number or its name.
const Algorithm* find_forced_algorithm(Collective collective, const std::string& value);
Strings algorithm_names(Collective collective);
Bytes rule_key(Collective collective, int ranks, Bytes bytes);
// The largest buffer that one rank passes.
inline Bytes buffer_bytes(Collective collective, int ranks, Bytes bytes) {
  if (facts_of(collective).has_counts) return bytes * ranks;
  return std::max(bytes, rule_key(collective, ranks, bytes));
}
// Throws InputError for a name that hatmpi does not tune.
std::vector<Collective> parse_tunable_collectives(const Strings& names);

}  // namespace hatmpi
