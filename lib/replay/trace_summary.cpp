#include "replay/trace_summary.hpp"

#include "support/terminal.hpp"

#include <fmt/format.h>

namespace hatmpi {
namespace {

// The largest first.
std::multimap<double, std::string, std::greater<>> shares_not_replayed(const CallTrace& trace) {
  std::multimap<double, std::string, std::greater<>> shares;
  for (const auto& [name, time] : trace.not_replayed)
    shares.emplace(static_cast<double>(time) / static_cast<double>(trace.length), name);
  return shares;
}

std::string what_is_not_replayed(std::string name) {
  static const std::map<std::string, std::string> kinds{
      {"unmatched", "calls whose other side is not in the window"},
      {"other_threads", "calls during another thread's call"},
      {"too_large", "messages of 2 GiB or more"},
      {"other_requests", "waiting for requests that are not in the trace"},
      {"intercommunicator", "collectives on intercommunicators"},
      {"too_many_groups", "collectives on groups beyond the profile's limit"}};
  if (const auto kind = kinds.find(name); kind != kinds.end()) return kind->second;
  name[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(name[0])));
  return "MPI_" + name;
}

double start_seconds(const CallTrace& trace) { return 1e-9 * static_cast<double>(trace.start); }

}  // namespace

std::string trace_summary(const CallTrace& trace) {
  const double end = start_seconds(trace) + trace.seconds();
  std::string text = fmt::format(
      "The trace holds {} calls of {} ranks, from {} s to {} s of a run of {} s.\n", trace.calls(),
      trace.steps.size(), round_to_digits(start_seconds(trace), 4), round_to_digits(end, 4),
      round_to_digits(std::max(trace.profile.wall_seconds, end), 4));
  std::vector<Strings> rows{{"not replayed, but kept as busy time", "share of the window"}};
  for (const auto& [share, name] : shares_not_replayed(trace))
    rows.push_back({what_is_not_replayed(name), fmt::format("{:.1f}%", 100 * share)});
  return rows.size() > 1 ? text + format_table(rows) : text;
}

Document trace_summary_document(const CallTrace& trace) {
  Document document{{"ranks", trace.steps.size()},
                    {"nodes", trace.layout().nodes},
                    {"calls", trace.calls()},
                    {"window_start_seconds", round_to_digits(start_seconds(trace), 6)},
                    {"window_seconds", round_to_digits(trace.seconds(), 6)},
                    {"not_replayed", Document::array()}};
  for (const auto& [share, name] : shares_not_replayed(trace))
    document["not_replayed"].push_back({{"call", name}, {"share", round_to_digits(share, 3)}});
  return document;
}

}  // namespace hatmpi
