#include <fmt/format.h>

#include "evaluate/evaluate.hpp"
#include "support/terminal.hpp"

namespace hatmpi {
namespace {

std::string percent(const Document& share) {
  return fmt::format("{:.1f}%", 100 * share.get<double>());
}
std::string factor(const Document& ratio) { return fmt::format("{:.3f}", ratio.get<double>()); }

std::string collectives_table(const Document& evaluation) {
  std::vector<Strings> rows{{"site", "collective", "commutative", "method", "cells", "unmeasured",
                             "exact", "Top-5%", "where measured", "slowdown", "speed-up",
                             ">10% slower", "claimed", "realised"}};
  for (const char* part : {"results", "means"}) {
    for (const auto& row : evaluation[part]) {
      rows.push_back({row["site"], row["collective"], row["assume_commutative"] ? "yes" : "no",
                      row["method"], row["cells"].dump(), row["unmeasured"].dump(),
                      percent(row["exact"]), percent(row["top5"]),
                      percent(row["top5_where_measured"]), factor(row["slowdown"]),
                      factor(row["speedup"]), percent(row["slower_than_default"]),
                      factor(row["claimed"]), factor(row["realised"])});
    }
  }
  return rows.size() > 1 ? format_table(rows) : "";
}

std::string thresholds_table(const Document& thresholds) {
  std::vector<Strings> rows{{"dataset", "site", "predicted", "best", "gain where changed",
                             "worst size's loss", "loss against best", "default's loss"}};
  for (const auto& row : thresholds["results"]) {
    rows.push_back({row["dataset"], row["site"], row["predicted"], row["best"],
                    percent(row["gain"]), percent(row["worst_loss"]), percent(row["loss"]),
                    percent(row["default_loss"])});
  }
  const Document& means = thresholds["mean"];
  rows.push_back({"mean", "", "", "", percent(means["gain"]), "", percent(means["loss"]),
                  percent(means["default_loss"])});
  std::string text = format_table(rows);
  const Document verdicts = thresholds.value("carries_over", Document::object());
  for (const auto& verdict : verdicts.items()) {
    text += fmt::format("On {}, --trust confident {} a predicted threshold.\n", verdict.key(),
                        verdict.value() ? "sets" : "only suggests");
  }
  return text;
}

}  // namespace

std::string evaluation_text(const Document& evaluation) {
  Strings tables;
  if (auto table = collectives_table(evaluation); !table.empty()) tables.push_back(table);
  if (evaluation.contains("thresholds"))
    tables.push_back(thresholds_table(evaluation["thresholds"]));
  return join(tables, "\n");
}

}  // namespace hatmpi
