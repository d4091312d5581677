#include "assess/verify.hpp"

namespace hatmpi {
namespace {

Verified figure_of(const std::string& subject, const Comparison& comparison) {
  return {subject, round_to_digits(comparison.speedup(), 3), round_to_digits(comparison.low(), 3),
          round_to_digits(comparison.high(), 3)};
}

Document figure_document(const Verified& figure) {
  return {{"subject", figure.subject},
          {"speedup", figure.speedup},
          {"low", figure.low},
          {"high", figure.high}};
}

}  // namespace

bool Verdict::has_loss() const {
  return std::any_of(results.begin(), results.end(),
                     [](const CheckResult& result) { return result.significant_loss; });
}

std::vector<Verified> Verdict::figures() const {
  std::vector<Verified> figures;
  if (overall) figures.push_back(figure_of(overall_subject, *overall));
  for (const auto& result : results)
    figures.push_back(figure_of(result.check.subject, result.comparison));
  return figures;
}

Document Verdict::document() const {
  Document document{{"passed", passes()},
                    {"launches", launches},
                    {"faults", faults},
                    {"overall", nullptr},
                    {"checks", Document::array()}};
  if (overall) document["overall"] = figure_document(figure_of(overall_subject, *overall));
  for (const auto& result : results) {
    Document entry = figure_document(figure_of(result.check.subject, result.comparison));
    entry.update(
        {{"changed", result.check.changed}, {"significant_loss", result.significant_loss}});
    document["checks"].push_back(entry);
  }
  return document;
}

std::string Verdict::text() const {
  if (!faults.empty()) return "Verification failed:\n  " + join(faults, "\n  ") + "\n";
  if (results.empty()) return "There was no change to verify.\n";
  std::vector<Strings> rows{{"checked", "speed-up", "95% interval"}};
  const auto all = figures();
  for (size_t i = 0; i < all.size(); ++i) {
    rows.push_back({all[i].subject, fmt::format("{:.2f}x", all[i].speedup),
                    fmt::format("{:.2f} to {:.2f}", all[i].low, all[i].high)});
    const size_t first = overall ? 1 : 0;
    if (i >= first && results[i - first].significant_loss) rows.back().emplace_back("LOSS");
  }
  return format_table(rows) +
         fmt::format("{} in {} launches.\n",
                     has_loss() ? "Verification found a significant loss"
                                : "Verified: in force, right results and no significant loss",
                     launches);
}

}  // namespace hatmpi
