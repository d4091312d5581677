#include "openmpi/choice.hpp"

#include <fmt/format.h>

#include <bit>

#include "openmpi/releases.hpp"

namespace hatmpi {
namespace {

std::vector<int> segment_sizes(Collective collective, std::string_view name) {
  constexpr int small = 16 * KiB;
  constexpr int large = 128 * KiB;
  if (name == "segmented_ring") return {small, large};
  const bool pipelines =
      name == "chain" || name == "pipeline" || name.ends_with("binary") || name == "binary_tree";
  if (pipelines && collective != Collective::allreduce) return {0, small, large};
  return {0};
}

bool takes_segments(Collective collective, const Choice& choice) {
  return (collective == Collective::allreduce && choice.algorithm == 5) ||
         (collective == Collective::bcast && choice.algorithm >= 2 && choice.algorithm <= 7) ||
         (collective == Collective::reduce && choice.algorithm >= 2 && choice.algorithm <= 6);
}

int fallback_of(Collective collective, const Choice& choice, int ranks, Bytes bytes, Bytes count) {
  const auto unsigned_ranks = static_cast<unsigned>(ranks);
  const bool under_one_each = count < Bytes{std::bit_floor(unsigned_ranks)};
  const int id = choice.algorithm;
  switch (collective) {
    case Collective::allreduce:
      if (id == 4 && count < ranks) return 3;
      if (id == 5 && (choice.segment_bytes == 0 || bytes < Bytes{ranks} * choice.segment_bytes)) {
        return 4;
      }
      return id == 6 && under_one_each ? 1 : id;
    case Collective::reduce:
      return id == 7 && under_one_each ? 1 : id;
    case Collective::allgather:
      if (id == 3 && !std::has_single_bit(unsigned_ranks)) return 2;
      return id == 5 && ranks % 2 == 1 ? 4 : id;
    case Collective::bcast:
      if (id == 4 && count < 2) return 2;
      return (id == 8 || id == 9) && count < ranks ? 1 : id;
    default:
      return id;
  }
}

}  // namespace

std::string algorithm_name(Collective collective, const Choice& choice) {
  if (choice.component != Component::tuned) return name_of(choice.component);
  const Algorithm* algorithm = find_algorithm(collective, choice.algorithm);
  return algorithm != nullptr ? std::string(algorithm->name) : std::to_string(choice.algorithm);
}

std::optional<Choice> parse_choice(Collective collective, std::string_view name) {
  for (const auto component : {Component::site, Component::han, Component::ucc}) {
    if (from_name<Component>(name) == component) return Choice{component};
  }
  if (const Algorithm* found = find_algorithm(collective, name)) return Choice::tuned(found->id);
  return std::nullopt;
}

std::string describe(Collective collective, const Choice& choice) {
  std::string text = algorithm_name(collective, choice);
  if (choice.segment_bytes > 0)
    text += fmt::format(" ({} segments)", format_bytes(choice.segment_bytes));
  if (choice.max_requests > 0) text += fmt::format(" ({} requests)", choice.max_requests);
  return text;
}

std::vector<Choice> tuned_choices(Collective collective, const Version& openmpi) {
  std::vector<Choice> choices;
  for (const auto& algorithm : facts_of(collective).algorithms) {
    const bool known = !algorithm.symbol.empty() && algorithm.since <= openmpi;
    if (!known || algorithm.hazard == Hazard::two_ranks_only) continue;
    for (const int segment : segment_sizes(collective, algorithm.name)) {
      choices.push_back(Choice::tuned(algorithm.id, segment));
    }
    if (algorithm.name == "linear_sync" && rules_hold_request_limit(openmpi)) {
      for (const int limit : {2, 8, 32}) choices.push_back(Choice::tuned(algorithm.id, 0, limit));
    }
  }
  return choices;
}

Choice after_fallbacks(Collective collective, Choice choice, int ranks, Bytes bytes,
                       Bytes element_bytes) {
  if (choice.component != Component::tuned) return choice;
  while (true) {
    const int next = fallback_of(collective, choice, ranks, bytes, bytes / element_bytes);
    if (next == choice.algorithm) break;
    choice.algorithm = next;
  }
  if (choice.segment_bytes >= bytes || !takes_segments(collective, choice))
    choice.segment_bytes = 0;
  if (choice.max_requests >= ranks - 1) choice.max_requests = 0;
  return choice;
}

Choice after_fallbacks(Collective collective, const Choice& choice, int ranks, Bytes bytes) {
  return after_fallbacks(collective, choice, ranks, bytes, facts_of(collective).element_bytes);
}

Hazard hazard_of(Collective collective, const Choice& choice, const Version& openmpi) {
  if (choice.component == Component::ucc) {
    // Each rank decides alone to leave UCC for a derived datatype, and the others wait for it.
    // Reductions have one datatype on all ranks.
    const bool uniform = collective == Collective::allreduce || collective == Collective::reduce ||
                         collective == Collective::barrier;
    return uniform ? Hazard::none : Hazard::mixed_types;
  }
  const Algorithm* algorithm = find_algorithm(collective, choice.algorithm);
  if (algorithm == nullptr) return Hazard::none;
  // Segments are counted in elements, which ranks with different datatypes disagree on.
  const bool mixes = collective == Collective::bcast || collective == Collective::gather;
  if (mixes && choice.segment_bytes > 0 && choice.algorithm > 1) return Hazard::mixed_types;
  return algorithm->mended_in && openmpi >= *algorithm->mended_in ? Hazard::none
                                                                  : algorithm->hazard;
}

bool is_for_two_ranks(Collective collective, const Choice& choice) {
  return hazard_of(collective, choice, oldest_openmpi) == Hazard::two_ranks_only;
}

bool is_writable(Collective collective, const Choice& choice, const Version& openmpi,
                 bool assume_commutative) {
  if (choice.component == Component::tuned) {
    const Algorithm* algorithm = find_algorithm(collective, choice.algorithm);
    if (algorithm == nullptr || algorithm->symbol.empty() || openmpi < algorithm->since)
      return false;
    if (choice.max_requests > 0 && !rules_hold_request_limit(openmpi)) return false;
  }
  const Hazard hazard = hazard_of(collective, choice, openmpi);
  return hazard == Hazard::none || (hazard == Hazard::non_commutative && assume_commutative);
}

bool turns_linear_on_doubles(Collective collective, const Choice& choice, int ranks, Bytes bytes) {
  return facts_of(collective).element_bytes > 1 && choice.algorithm > 1 &&
         after_fallbacks(collective, choice, ranks, bytes, sizeof(double)).algorithm == 1;
}

}  // namespace hatmpi
