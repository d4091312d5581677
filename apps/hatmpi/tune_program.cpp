#include "tune_program.hpp"

#include "support/terminal.hpp"

namespace hatmpi {

Document program_document(const ProgramOutcome& outcome) {
  Document document{
      {"runs", outcome.runs}, {"wins", outcome.wins()}, {"candidates", Document::array()}};
  for (const auto& candidate : outcome.raced) {
    Document entry{{"label", candidate.label}, {"runs", candidate.runs}};
    if (candidate.barred)
      entry["barred"] = *candidate.barred;
    else if (candidate.runs > 0)
      entry["speedup"] = round_to_digits(candidate.speedup, 3);
    document["candidates"].push_back(entry);
  }
  if (!outcome.verdict) return document;
  const Verified figure = figure_of(outcome.leader, outcome.verdict->runs);
  document.update({{"leader", figure.subject},
                   {"speedup", figure.speedup},
                   {"low", figure.low},
                   {"high", figure.high}});
  return document;
}

std::string program_text(const ProgramOutcome& outcome) {
  if (outcome.raced.empty()) return "No setting or rule can change this program's calls.\n";
  std::vector<Strings> rows{{"raced on the program", "runs", "rough speed-up"}};
  std::string bars;
  for (const auto& candidate : outcome.raced) {
    rows.push_back({candidate.label, std::to_string(candidate.runs),
                    candidate.barred     ? "barred"
                    : candidate.runs > 0 ? fmt::format("{:.2f}x", candidate.speedup)
                                         : "-"});
    if (candidate.barred)
      bars += fmt::format("{} is barred: {}\n", candidate.label, *candidate.barred);
  }
  std::string text = format_table(rows) + bars;
  if (outcome.verdict)
    text += fmt::format("The leader, {}, was then timed afresh.\n{}\n", outcome.leader,
                        outcome.verdict->sentence());
  if (outcome.verdict && !outcome.wins() &&
      outcome.verdict->runs.speedup() > policy::least_promising_speedup)
    text += "If that gain is real, more --runs would show it.\n";
  return text + fmt::format("The program ran {} times in all.\n", outcome.runs);
}

}  // namespace hatmpi
