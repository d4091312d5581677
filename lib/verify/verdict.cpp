#include "verify/verdict.hpp"
#include "policy/policy.hpp"
#include "support/terminal.hpp"
#include "support/text.hpp"

namespace hatmpi {
namespace {

Document figure_document(const Verified& figure) {
  return {{"subject", figure.subject},
          {"speedup", figure.speedup},
          {"low", figure.low},
          {"high", figure.high}};
}

std::string untimed_sentence(const std::vector<Change>& changes, Obstacle obstacle,
                             double missing_seconds) {
  Bytes largest = 1;
  for (const auto& change : changes)
    largest = std::max(largest, change.to_bytes / policy::reach_of_a_timing);
  const std::array<std::string, 5> endings{
      fmt::format("for lack of time; about {} more would settle that",
                  format_seconds(std::max(missing_seconds, 1.0))),
      fmt::format("because of their sizes; --max-bytes {} would cover them", largest),
      "because their buffers do not fit; a larger --max-memory would cover them",
      "because they need more ranks or nodes than this verification had",
      "because another component outranks tuned, so they are not in force"};
  return fmt::format("{} not timed, such as {}, {}.",
                     quantity(changes.size(), "change was", "changes were"), describe(changes[0]),
                     endings.at(static_cast<size_t>(obstacle)));
}

std::string no_gain_sentence(const Timings& timings, double seconds_per_launch) {
  const Comparison& overall = *timings.overall;
  const std::string start =
      fmt::format("No gain was shown: {:.2f}x, with a 95% interval of {:.2f} to {:.2f}.",
                  overall.speedup(), overall.low(), overall.high());
  const auto needed = launches_to_show_gain(overall);
  if (!needed) return start + " More time is unlikely to show one.";
  const int pairs = std::max(*needed, timings.launches + 2) / 2;
  return fmt::format("{} If that gain is real, --pairs {} would show it in about {}.", start, pairs,
                     format_seconds(2 * pairs * seconds_per_launch));
}

}  // namespace

Verified figure_of(const std::string& subject, const Comparison& comparison) {
  return {subject, round_to_digits(comparison.speedup(), 3), round_to_digits(comparison.low(), 3),
          round_to_digits(comparison.high(), 3)};
}

bool Verdict::has_loss() const {
  const auto& programs = timings.programs;
  return std::any_of(programs.begin(), programs.end(),
                     [](const auto& entry) { return shows_loss(entry.second); }) ||
         (timings.overall && shows_loss(*timings.overall)) ||
         std::any_of(timings.results.begin(), timings.results.end(),
                     [](const CheckResult& result) { return result.is_loss(); });
}

Status Verdict::status() const {
  if (!passes()) return Status::failed;
  return unsettled().empty() ? Status::verified : Status::inconclusive;
}

Strings Verdict::unsettled() const {
  if (!passes()) return {};
  Strings sentences = caveats;
  for (const auto& [obstacle, changes] : by_obstacle(untimed))
    sentences.push_back(untimed_sentence(changes, obstacle, missing_seconds));
  for (const auto& [check, comparison, outcome] : timings.results) {
    if (outcome != CheckOutcome::suspect || !check.must_gain()) continue;
    sentences.push_back(
        fmt::format("A change may lose ({}: {:.2f}x); more --pairs would settle it.", check.subject,
                    comparison.speedup()));
  }
  if (!timings.overall && sentences.empty())
    sentences.emplace_back("The bundle changes nothing, so there is no gain to show.");
  if (timings.overall && !shows_gain(*timings.overall))
    sentences.push_back(no_gain_sentence(timings, seconds_per_launch));
  return sentences;
}

std::vector<Withdrawal> Verdict::withdrawals() const {
  std::vector<Withdrawal> all;
  for (const auto& breakage : broken) all.push_back(breakage.withdrawal());
  for (const auto& [check, comparison, outcome] : timings.results) {
    if (check.must_gain() ? shows_loss(comparison) : check.change && outcome == CheckOutcome::loses)
      all.push_back({*check.change, comparison.speedup()});
  }
  return all;
}

std::vector<Verified> Verdict::figures() const {
  std::vector<Verified> figures;
  if (timings.overall) figures.push_back(figure_of(overall_subject, *timings.overall));
  for (const auto& [name, comparison] : timings.programs)
    figures.push_back(figure_of(run_time_subject(name), comparison));
  for (const auto& result : timings.results)
    figures.push_back(figure_of(result.check.subject, result.comparison));
  return figures;
}

void Verdict::record_in(Tuning& tuning) const {
  tuning.verified = figures();
  tuning.status = status();
  tuning.unsettled = unsettled();
  for (const Traffic overhead : overheads) {
    std::erase_if(tuning.notes, [&](const auto& note) {
      return note.starts_with("with the bundle, " + describe(overhead));
    });
  }
  append(tuning.notes, timings.costs);
}

Document Verdict::document() const {
  Document document{{"passed", passes()},         {"status", name_of(status())},
                    {"unsettled", unsettled()},   {"launches", timings.launches},
                    {"faults", faults},           {"overall", nullptr},
                    {"checks", Document::array()}};
  for (const auto& [change, call] : broken)
    document["faults"].push_back(describe(change) + " breaks a legal call: " + call);
  if (timings.overall) document["overall"] = figure_document(figures()[0]);
  for (const auto& [name, comparison] : timings.programs)
    document["programs"].push_back(figure_document(figure_of(name, comparison)));
  document["costs"] = timings.costs;
  for (const auto& result : timings.results) {
    const auto& [check, comparison, outcome] = result;
    Document entry = figure_document(figure_of(check.subject, comparison));
    entry.update({{"changed", check.change.has_value()}, {"significant_loss", result.is_loss()}});
    document["checks"].push_back(entry);
  }
  return document;
}

std::string Verdict::text() const {
  if (!faults.empty() || !broken.empty())
    return "Verification failed:\n  " + join(document()["faults"].get<Strings>(), "\n  ") + "\n";
  if (timings.results.empty()) return caveats.empty() ? "There was no change to verify.\n" : "";
  std::vector<Strings> rows{{"checked", "speed-up", "95% interval"}};
  const auto add = [&](const std::string& subject, const Comparison& comparison, bool loses) {
    rows.push_back({subject, fmt::format("{:.2f}x", comparison.speedup()),
                    fmt::format("{:.2f} to {:.2f}", comparison.low(), comparison.high())});
    if (loses) rows.back().emplace_back("LOSS");
  };
  if (timings.overall) add(overall_subject, *timings.overall, shows_loss(*timings.overall));
  for (const auto& [name, comparison] : timings.programs)
    add(run_time_subject(name), comparison, shows_loss(comparison));
  for (const auto& result : timings.results)
    add(result.check.subject, result.comparison, result.is_loss());
  return format_table(rows) +
         fmt::format("{} in {} launches.\n",
                     has_loss() ? "Verification found a significant loss" : "These were timed",
                     timings.launches);
}

}  // namespace hatmpi
