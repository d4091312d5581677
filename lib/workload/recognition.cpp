#include "workload/recognition.hpp"

#include <set>
#include <utility>

namespace hatmpi {
namespace {

// A 27-point halo exchange joins every pair of up to this many ranks.
constexpr size_t largest_complete_halo = 27;

// One call, as one origin sees it: the bytes that each rank ends up with.
struct Round {
  std::map<int, Bytes> blocks;
  int sent_before = 0;
  bool proven = true;
  std::set<int> code;
};
using Rounds = std::vector<Round>;
using RoundsByOrigin = std::map<int, Rounds>;

enum class Reach { copies_to_all, parts_to_all, all_to_one };

void add_to_round(Round& round, const Datum& datum, Reach reach, bool& repeats) {
  if (round.blocks.empty()) round.sent_before = datum.sent_before;
  round.code.insert(datum.code.begin(), datum.code.end());
  round.proven = round.proven && datum.proven;
  for (const auto& [rank, holding] : datum.holders) {
    const Bytes bytes = reach != Reach::copies_to_all ? holding.kept()
                        : datum.has_reached(rank)     ? datum.payload.bytes
                                                      : 0;
    if (bytes > 0 && !round.blocks.emplace(rank, bytes).second) repeats = true;
  }
}

// Nothing unless the origin's data falls into whole calls.
std::optional<Rounds> rounds_of(const std::vector<Datum>& data, Reach reach, size_t receivers,
                                bool forwarded) {
  Rounds rounds;
  Round round;
  for (const auto& datum : data) {
    if (rounds.size() >= calls_in_every_record && (forwarded || datum.near_end_of_record)) {
      return rounds;
    }
    bool repeats = false;
    add_to_round(round, datum, reach, repeats);
    if (repeats || round.blocks.size() > receivers) return std::nullopt;
    if (round.blocks.size() == receivers) {
      rounds.push_back(std::exchange(round, {}));
    } else if (reach != Reach::parts_to_all) {
      return std::nullopt;
    }
  }
  return round.blocks.empty() && !rounds.empty() ? std::optional(rounds) : std::nullopt;
}

std::optional<RoundsByOrigin> rounds_by_origin(const Dataflow& flow, Reach reach, size_t members) {
  RoundsByOrigin all;
  std::set<int> code;
  for (const auto& [origin, data] : flow.data) {
    auto rounds =
        rounds_of(data, reach, reach == Reach::all_to_one ? 1 : members - 1, flow.depth > 1);
    if (!rounds) return std::nullopt;
    code.insert(rounds->front().code.begin(), rounds->front().code.end());
    all[origin] = std::move(*rounds);
  }
  // Code that takes no part in the first call does something else.
  return code == flow.code ? std::optional(all) : std::nullopt;
}

Recognised describe_rounds(Collective pattern, const RoundsByOrigin& all) {
  Recognised found{pattern};
  const bool one_root_each = pattern == Collective::bcast || pattern == Collective::scatter;
  std::set<Bytes> sizes;
  Bytes blocks = 0;
  for (const auto& [origin, rounds] : all) {
    if (one_root_each) sizes.clear();
    for (const auto& block : rounds[0].blocks) sizes.insert(block.second);
    found.uniform = found.uniform && sizes.size() == 1;
    for (size_t i = 0; i < std::min(rounds.size(), calls_in_every_record); ++i) {
      found.proven = found.proven && rounds[i].proven;
      for (const auto& block : rounds[i].blocks) found.bytes += block.second;
      blocks += std::ssize(rounds[i].blocks);
    }
    if (one_root_each || found.messages_per_call.empty()) {
      found.messages_per_call[origin] =
          rounds.size() > 1 ? rounds[1].sent_before - rounds[0].sent_before : 0;
    }
  }
  found.bytes /= blocks;
  return found;
}

// Faces, edges and corners differ in size, and each has the same size in both directions.
bool looks_like_halo(const RoundsByOrigin& all) {
  for (const auto& [origin, rounds] : all) {
    for (const auto& [rank, bytes] : rounds[0].blocks) {
      if (all.at(rank)[0].blocks.at(origin) != bytes) return false;
    }
  }
  return all.size() <= largest_complete_halo;
}

std::optional<Recognised> recognise_gather(const Dataflow& flow, const std::vector<int>& members) {
  if (flow.data.size() + 1 != members.size()) return std::nullopt;
  const auto all = rounds_by_origin(flow, Reach::all_to_one, members.size());
  if (!all) return std::nullopt;
  for (const auto& entry : *all) {
    if (entry.second.size() != all->begin()->second.size()) return std::nullopt;
    for (const auto& round : entry.second) {
      if (flow.data.contains(round.blocks.begin()->first)) return std::nullopt;
    }
  }
  return describe_rounds(Collective::gather, *all);
}

// Three ranks that talk directly, all to all or around the middle one, are also a line of a grid.
bool could_be_neighbours(const Dataflow& flow, const std::vector<int>& members) {
  if (members.size() > 3 || flow.depth > 1) return false;
  const bool middle_sends = flow.data.contains(members[1]);
  return flow.data.size() == 3 || middle_sends == (flow.data.size() == 1);
}

}  // namespace

std::optional<Recognised> recognise(const Dataflow& flow, const std::vector<int>& members) {
  if (members.size() < 3 || flow.data.empty() || could_be_neighbours(flow, members)) {
    return std::nullopt;
  }
  const bool everyone = flow.data.size() == members.size();
  if (const auto all = rounds_by_origin(flow, Reach::copies_to_all, members.size())) {
    return describe_rounds(everyone ? Collective::allgather : Collective::bcast, *all);
  }
  if (const auto all = rounds_by_origin(flow, Reach::parts_to_all, members.size())) {
    Recognised found = describe_rounds(everyone ? Collective::alltoall : Collective::scatter, *all);
    if (everyone && !found.uniform && looks_like_halo(*all)) return std::nullopt;
    return found;
  }
  return recognise_gather(flow, members);
}

}  // namespace hatmpi
