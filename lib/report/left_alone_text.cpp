#include "report/left_alone_text.hpp"

#include <fmt/format.h>

#include "bundle/left_alone.hpp"
#include "decide/changes.hpp"

namespace hatmpi {
namespace {

constexpr size_t most_ranges_named = 3;

// Of one collective. Ranges of equal sizes on adjacent rank counts are one.
struct Ranges {
  std::vector<Change> list;
  // By its sizes, the latest one's place in the list.
  std::map<std::pair<Bytes, Bytes>, size_t> latest;

  void add(const Change& range) {
    const auto [place, is_new] =
        latest.try_emplace({range.from_bytes, range.to_bytes}, list.size());
    if (!is_new && list[place->second].max_ranks + 1 == range.min_ranks) {
      list[place->second].max_ranks = range.max_ranks;
      return;
    }
    place->second = list.size();
    list.push_back(range);
  }

  std::string text() const {
    const auto place_of = [](const Change& range) {
      return fmt::format("{} ranks, {}", ranks_text(range.min_ranks, range.max_ranks),
                         sizes_text(range));
    };
    Change hull = list[0];
    Strings places;
    for (const auto& range : list) {
      places.push_back(place_of(range));
      hull.max_ranks = std::max(hull.max_ranks, range.max_ranks);
      hull.from_bytes = std::min(hull.from_bytes, range.from_bytes);
      hull.to_bytes = std::max(hull.to_bytes, range.to_bytes);
    }
    return list.size() <= most_ranges_named
               ? join(places, "; ")
               : fmt::format("{} ranges within {}", list.size(), place_of(hull));
  }
};

std::string suggestion_in(const ThresholdDecision& thresholds) {
  if (!thresholds.range) return {};
  return fmt::format(
      "    {}The machines that the model knows did best with {} to {}. To get a value for this "
      "one, import its osu_latency log.\n",
      thresholds.values.any() ? "The model suggests " + describe(thresholds.values) + ". " : "",
      format_bytes(thresholds.range->first), format_bytes(thresholds.range->second));
}

bool more_measuring_could_settle(Reason reason) {
  return !contains(
      std::array{Reason::default_is_best, Reason::failed_verification, Reason::not_verified,
                 Reason::no_safe_rule, Reason::sizes_disagree, Reason::only_in_fast},
      reason);
}

// Collectives with the same ranges share a line.
std::string lines_for(const std::map<Collective, Ranges>& by_collective) {
  std::map<std::string, Strings> names;
  Strings order;
  for (const auto& [collective, ranges] : by_collective) {
    const std::string places = ranges.text();
    if (!names.contains(places)) order.push_back(places);
    names[places].push_back(name_of(collective));
  }
  std::string text;
  for (const auto& places : order)
    text += fmt::format("    {}: {}\n", join(names[places], ", "), places);
  return text;
}

}  // namespace

std::string left_alone_text(const Tuning& tuning) {
  std::string text;
  if (!tuning.thresholds.live)
    text += fmt::format("  UCX's threshold: {}\n{}", tuning.thresholds.reason,
                        suggestion_in(tuning.thresholds));
  if (!tuning.settings_left.empty())
    text += fmt::format("  {}: no other value clearly gains without losing somewhere\n",
                        join(tuning.settings_left, ", "));
  std::map<Reason, std::map<Collective, Ranges>> by_reason;
  for_each_decision(tuning, [&](Collective collective, const RankBlock& block, size_t i) {
    const Decision& decision = block.sizes[i];
    if (decision.reason == Reason::none) return;
    by_reason[decision.reason][collective].add(change_of(collective, block, i));
  });
  bool worth_measuring = false;
  for (const auto& [reason, by_collective] : by_reason) {
    text += fmt::format("  Because {}:\n{}", explanation_of(reason), lines_for(by_collective));
    worth_measuring = worth_measuring || more_measuring_could_settle(reason);
  }
  if (worth_measuring) text += "To measure those: " + measuring_command(tuning) + "\n";
  return text.empty() ? text
                      : "Left at the default ('hatmpi explain' shows any one call):\n" + text;
}

}  // namespace hatmpi
