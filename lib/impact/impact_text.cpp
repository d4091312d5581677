#include "impact/impact_text.hpp"

#include <fmt/format.h>

#include "policy/policy.hpp"
#include "support/terminal.hpp"

namespace hatmpi {
namespace {

const char* endings_name(Ending ending) {
  return ending == Ending::failed      ? "failures"
         : ending == Ending::timed_out ? "timeouts"
                                       : "cancellations";
}

std::string verdict_sentence(const JobComparison& comparison) {
  Strings harms;
  if (comparison.is_slower) harms.emplace_back("longer run times");
  for (const auto& [ending, count] : comparison.endings) {
    if (count.is_more_frequent) harms.push_back(fmt::format("more {}", endings_name(ending)));
  }
  if (!harms.empty())
    return fmt::format("Harm: the jobs that got it had {}.", join(harms, " and "));
  if (comparison.verdict == Impact::gain) return "Gain: the jobs that got it were faster.";
  if (comparison.verdict == Impact::no_harm)
    return fmt::format("No harm: any slowdown is under {:.0f}%.",
                       100 * (policy::harmless_slowdown - 1));
  if (comparison.more_jobs)
    return fmt::format("Open: about {} more jobs like these would settle it.",
                       *comparison.more_jobs);
  return fmt::format(
      "Open: no user has yet completed the same job with it and without it. It takes at least {} "
      "more jobs on each side.",
      policy::least_compared_jobs);
}

std::string row_text(const ImpactRow& row) {
  const auto& [exposure, comparison] = row;
  const auto line = [](const char* name, const std::array<int, 2>& jobs) {
    return Strings{name, std::to_string(jobs[1]), std::to_string(jobs[0])};
  };
  std::vector<Strings> table{{"", "with it", "without"}, line("like jobs", comparison.jobs)};
  for (const auto& [ending, count] : comparison.endings)
    table.push_back(line(endings_name(ending), count.jobs));
  std::string text =
      (exposure.name.empty() ? "All of those together" : join(exposure.generations, ", ")) + "\n" +
      format_table(table);
  if (const auto& time = comparison.run_time)
    text +=
        fmt::format("With it, jobs took {:.3f} times as long (95% interval {:.3f} to {:.3f}).\n",
                    time->ratio, time->low, time->high);
  if (!exposure.name.empty() && !exposure.is_drawn())
    text +=
        "These are the jobs after and before the change, so anything else that changed counts "
        "too.\n";
  return text + verdict_sentence(comparison) + "\n";
}

Document comparison_document(const JobComparison& comparison) {
  const auto sides = [](const std::array<int, 2>& jobs) {
    return Document{{"with", jobs[1]}, {"without", jobs[0]}};
  };
  Document document{{"verdict", name_of(comparison.verdict)},
                    {"jobs", sides(comparison.jobs)},
                    {"run_time", nullptr}};
  if (const auto& time = comparison.run_time) {
    document["run_time"] = {{"ratio", round_to_digits(time->ratio, 4)},
                            {"low", round_to_digits(time->low, 4)},
                            {"high", round_to_digits(time->high, 4)}};
  }
  for (const auto& [ending, count] : comparison.endings) {
    document[endings_name(ending)] = sides(count.jobs);
    document[endings_name(ending)]["more_frequent"] = count.is_more_frequent;
  }
  if (comparison.more_jobs) document["more_jobs"] = *comparison.more_jobs;
  return document;
}

}  // namespace

Impact overall_impact(const std::vector<ImpactRow>& rows) {
  const bool harms = std::any_of(rows.begin(), rows.end(), [](const ImpactRow& row) {
    return row.comparison.verdict == Impact::harm;
  });
  return harms ? Impact::harm : rows.back().comparison.verdict;
}

std::string impact_text(const std::vector<ImpactRow>& rows) {
  Strings parts;
  for (const ImpactRow& row : rows) parts.push_back(row_text(row));
  if (overall_impact(rows) == Impact::harm)
    parts.emplace_back("'hatmpi install --revoke GENERATION' takes a generation back.\n");
  return join(parts, "\n");
}

Document impact_document(const std::vector<ImpactRow>& rows) {
  Document document = comparison_document(rows.back().comparison);
  document["verdict"] = name_of(overall_impact(rows));
  for (const auto& [exposure, comparison] : rows) {
    if (exposure.name.empty()) continue;
    document["bundles"].push_back({{"name", exposure.name},
                                   {"generations", exposure.generations},
                                   {"drawn", exposure.is_drawn()}});
    document["bundles"].back().update(comparison_document(comparison));
  }
  return document;
}

}  // namespace hatmpi
