#include "openmpi/collectives.hpp"

#include "openmpi/collectives/common.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

std::vector<CollectiveFacts> make_catalog() {
  // tuned has no algorithms for the three that are left out.
  std::vector<CollectiveFacts> all(spellings(Collective{}).size());
  const auto add = [&](Collective collective, CollectiveFacts facts) {
    all.at(static_cast<size_t>(collective)) = std::move(facts);
  };
  add(Collective::allgather, coll::allgather_facts());
  add(Collective::allgatherv, coll::allgatherv_facts());
  add(Collective::allreduce, coll::allreduce_facts());
  add(Collective::alltoall, coll::alltoall_facts());
  add(Collective::alltoallv, coll::alltoallv_facts());
  add(Collective::barrier, coll::barrier_facts());
  add(Collective::bcast, coll::bcast_facts());
  add(Collective::exscan, coll::exscan_facts());
  add(Collective::gather, coll::gather_facts());
  add(Collective::reduce, coll::reduce_facts());
  add(Collective::reduce_scatter, coll::reduce_scatter_facts());
  add(Collective::reduce_scatter_block, coll::reduce_scatter_block_facts());
  add(Collective::scan, coll::scan_facts());
  add(Collective::scatter, coll::scatter_facts());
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
      "corrupts data when a datatype has gaps, as in a transpose",
      "overwrites the buffer of an in-place call beyond the rank's own share",
      "gives wrong data or crashes when a datatype's lower bound is not zero"};
  static_assert(texts.size() == spellings(Hazard{}).size());
  return texts.at(static_cast<size_t>(hazard));
}

const CollectiveFacts& facts_of(Collective collective) {
  static auto catalog = make_catalog();
  return catalog.at(static_cast<size_t>(collective));
}

const std::vector<Collective>& tunable_collectives() {
  static const auto tunable = [] {
    std::vector<Collective> found;
    for (size_t id = 0; id < spellings(Collective{}).size(); ++id) {
      if (is_tunable(static_cast<Collective>(id))) found.push_back(static_cast<Collective>(id));
    }
    std::stable_sort(found.begin(), found.end(), [](Collective a, Collective b) {
      return facts_of(a).tuning_order < facts_of(b).tuning_order;
    });
    return found;
  }();
  return tunable;
}

std::vector<Collective> usual_collectives() {
  std::vector<Collective> usual = tunable_collectives();
  std::erase_if(usual,
                [](Collective collective) { return !facts_of(collective).tuned_by_default; });
  return usual;
}

std::vector<Collective> main_collectives() {
  std::vector<Collective> main = tunable_collectives();
  main.erase(std::next(std::find(main.begin(), main.end(), Collective::barrier)), main.end());
  return main;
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
  // Open MPI's own names, where ours differ.
  if (loose(name) == "bruckkfanout") return find_algorithm(collective, "bruck");
  if (loose(name) == "default") return find_algorithm(collective, "gatherv_bcast");
  return nullptr;
}

const Algorithm* find_forced_algorithm(Collective collective, const std::string& value) {
  const auto id = parse_integer(value);
  return id > 0 && id < 100 ? find_algorithm(collective, static_cast<int>(*id))
                            : find_algorithm(collective, value);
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
  if (names == Strings{"all"}) return tunable_collectives();
  Strings known;
  for (const auto collective : tunable_collectives()) known.push_back(name_of(collective));
  std::vector<Collective> collectives;
  for (const auto& name : names) {
    const auto collective = from_name<Collective>(replace_all(trim(name), "-", "_"));
    if (!collective || !is_tunable(*collective)) {
      throw InputError("cannot tune the collective {}; {}", cite(name), suggest(name, known));
    }
    if (!contains(collectives, *collective)) collectives.push_back(*collective);
  }
  return collectives;
}

}  // namespace hatmpi
