#include "openmpi/collectives.hpp"

#include <map>

#include "openmpi/releases.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

std::map<Collective, CollectiveFacts> make_catalog() {
  using C = Collective;
  constexpr auto safe = Hazard::none;
  constexpr auto commutes = Hazard::non_commutative;
  constexpr auto pair = Hazard::two_ranks_only;
  constexpr auto mixed = Hazard::mixed_types;
  std::map<C, CollectiveFacts> all;
  // Linear Allgather is wrong for a resized send type, and ends in a Bcast whose built-in choice
  // can hang on mixed datatypes.
  all[C::allgather] = {SizeKey::bytes_times_ranks,
                       1,
                       {{1, "linear", "basic_linear", mixed},
                        {2, "bruck", "bruck", safe, 2},
                        {3, "recursive_doubling", "recursivedoubling"},
                        {4, "ring", "ring"},
                        {5, "neighbor", "neighborexchange"},
                        {6, "two_proc", "two_procs", pair},
                        {7, "sparbit", "sparbit", mixed, 0, openmpi_5},
                        {8, "direct-messaging", "", safe, 0, openmpi_6}}};
  all[C::allgatherv] = {SizeKey::bytes,
                        1,
                        {{1, "gatherv_bcast"},
                         {2, "bruck"},
                         {3, "ring"},
                         {4, "neighbor"},
                         {5, "two_proc", "", pair},
                         {6, "sparbit", "", mixed, 0, openmpi_5}}};
  all[C::allreduce] = {SizeKey::bytes,
                       4,
                       {{1, "basic_linear", "basic_linear"},
                        {2, "nonoverlapping", "nonoverlapping"},
                        {3, "recursive_doubling", "recursivedoubling"},
                        {4, "ring", "ring", commutes},
                        {5, "segmented_ring", "ring_segmented", commutes},
                        {6, "rabenseifner", "redscat_allgather"},
                        {7, "allgather_reduce", "", safe, 0, openmpi_6}}};
  all[C::alltoall] = {SizeKey::bytes_times_ranks,
                      1,
                      {{1, "linear", "basic_linear"},
                       {2, "pairwise", "pairwise"},
                       {3, "modified_bruck", "bruck", Hazard::gapped_types, 0, {}, openmpi_5},
                       {4, "linear_sync", "linear_sync"},
                       {5, "two_proc", "two_procs", pair}}};
  all[C::alltoallv] = {SizeKey::none, 1, {{1, "basic_linear"}, {2, "pairwise"}}};
  all[C::barrier] = {SizeKey::none,
                     1,
                     {{1, "linear", "basic_linear"},
                      {2, "double_ring", "doublering"},
                      {3, "recursive_doubling", "recursivedoubling"},
                      {4, "bruck", "bruck"},
                      {5, "two_proc", "two_procs", pair},
                      {6, "tree", "tree"}}};
  all[C::bcast] = {SizeKey::bytes,
                   1,
                   {{1, "basic_linear", "basic_linear"},
                    {2, "chain", "chain", safe, 4},
                    {3, "pipeline", "pipeline"},
                    {4, "split_binary_tree", "split_bintree", mixed},
                    {5, "binary_tree", "bintree"},
                    {6, "binomial", "binomial"},
                    {7, "knomial", "knomial"},
                    {8, "scatter_allgather", "scatter_allgather", mixed},
                    {9, "scatter_allgather_ring", "scatter_allgather_ring", mixed}},
                   {C::allreduce, C::allgather, C::allgatherv}};
  all[C::exscan] = all[C::scan] = {SizeKey::bytes, 4, {{1, "linear"}, {2, "recursive_doubling"}}};
  all[C::gather] = {
      SizeKey::bytes_times_ranks, 1, {{1, "basic_linear"}, {2, "binomial"}, {3, "linear_sync"}}};
  all[C::reduce] = {SizeKey::bytes,
                    4,
                    {{1, "linear", "basic_linear"},
                     {2, "chain", "chain", commutes, 4},
                     {3, "pipeline", "pipeline", commutes},
                     {4, "binary", "binary", commutes},
                     {5, "binomial", "binomial", commutes},
                     {6, "in-order_binary", "in_order_binary"},
                     {7, "rabenseifner", "redscat_gather"},
                     {8, "knomial", "", commutes, 4, openmpi_6}},
                    {C::allreduce, C::reduce_scatter, C::reduce_scatter_block}};
  all[C::reduce_scatter] = {SizeKey::bytes,
                            4,
                            {{1, "non-overlapping", "nonoverlapping", Hazard::in_place},
                             {2, "recursive_halving", "basic_recursivehalving", commutes},
                             {3, "ring", "ring", commutes},
                             {4, "butterfly", "butterfly"}}};
  all[C::reduce_scatter_block] = {
      SizeKey::bytes_times_ranks,
      4,
      {{1, "basic_linear"}, {2, "recursive_doubling"}, {3, "recursive_halving"}, {4, "butterfly"}}};
  all[C::scatter] = {
      SizeKey::bytes_times_ranks, 1, {{1, "basic_linear"}, {2, "binomial"}, {3, "linear_nb"}}};
  all[C::alltoallw] = all[C::gatherv] = all[C::scatterv] = {};
  for (const C collective : {C::allgather, C::allgatherv, C::gather, C::scatter})
    all[collective].keyed_by_ignored_arguments = true;
  return all;
}

std::string loose(std::string_view name) { return join(split(lower(name), "-_ "), ""); }

}  // namespace

std::string explanation_of(Hazard hazard) {
  constexpr std::array texts{
      "",
      "gives wrong results for a non-commutative operation",
      "aborts unless there are exactly 2 ranks",
      "gives wrong data, hangs or crashes when ranks use different datatypes",
      "corrupts data before Open MPI 5.0 when a datatype has gaps, as in a transpose",
      "overwrites the buffer of an in-place call beyond the rank's own share"};
  static_assert(texts.size() == spellings(Hazard{}).size());
  return texts.at(static_cast<size_t>(hazard));
}

const CollectiveFacts& facts_of(Collective collective) {
  static const auto catalog = make_catalog();
  return catalog.at(collective);
}

const Algorithm* find_algorithm(Collective collective, int id) {
  for (const auto& algorithm : facts_of(collective).algorithms) {
    if (algorithm.id == id) return &algorithm;
  }
  return nullptr;
}

const Algorithm* find_algorithm(Collective collective, std::string_view name) {
  const auto& algorithms = facts_of(collective).algorithms;
  for (const auto& algorithm : algorithms) {
    if (algorithm.name == name) return &algorithm;
  }
  for (const auto& algorithm : algorithms) {
    if (loose(algorithm.name) == loose(name)) return &algorithm;
  }
  return nullptr;
}

Strings algorithm_names(Collective collective) {
  Strings names;
  for (const auto& algorithm : facts_of(collective).algorithms) names.emplace_back(algorithm.name);
  return names;
}

Bytes rule_key(Collective collective, int ranks, Bytes bytes) {
  switch (facts_of(collective).size_key) {
    case SizeKey::bytes:
      return bytes;
    case SizeKey::bytes_times_ranks:
      return bytes * ranks;
    case SizeKey::none:
      break;
  }
  return 0;
}

std::vector<Collective> parse_tunable_collectives(const Strings& names) {
  if (names == Strings{"all"}) return {tunable_collectives.begin(), tunable_collectives.end()};
  Strings known;
  for (const auto collective : tunable_collectives) known.push_back(name_of(collective));
  std::vector<Collective> collectives;
  for (const auto& name : names) {
    const auto collective = from_name<Collective>(replace_all(trim(name), "-", "_"));
    if (!collective || !contains(tunable_collectives, *collective)) {
      throw InputError("cannot tune the collective {}; {}", cite(name), suggest(name, known));
    }
    if (!contains(collectives, *collective)) collectives.push_back(*collective);
  }
  return collectives;
}

}  // namespace hatmpi
