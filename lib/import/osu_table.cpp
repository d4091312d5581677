#include "import/osu_table.hpp"

#include <fmt/format.h>

#include "dataset/columns.hpp"
#include "import/benchmark_log.hpp"
#include "numerics/statistics.hpp"

namespace hatmpi {
namespace {

std::string conditions_comment(const Measurement& row) {
  std::string text = fmt::format("{} ranks={} nodes={}", log_conditions_mark, row.cell.shape.ranks,
                                 row.cell.shape.nodes);
  for (const auto& [name, value] : choice_fields(row.cell.collective, row.choice))
    text += fmt::format(" {}={}", name, value);
  text += fmt::format(" statistic={} origin={}", name_of(row.statistic), name_of(row.origin));
  if (!row.settings.empty()) text += " threshold=" + replace_all(row.settings, " ", "_");
  return text;
}

}  // namespace

std::string format_osu_tables(std::span<const Measurement> rows) {
  using Table = std::tuple<Collective, Shape, Choice, std::string>;
  std::map<Table, std::map<Bytes, std::vector<double>>> tables;
  for (const auto& row : rows) {
    const Table table{row.cell.collective, row.cell.shape, row.choice, conditions_comment(row)};
    tables[table][row.cell.bytes].push_back(row.time_us);
  }
  std::string text;
  for (const auto& [table, sizes] : tables) {
    const Collective collective = std::get<Collective>(table);
    const bool sized = collective != Collective::barrier;
    text += fmt::format("{}{}\n{}\n# {}Avg Latency(us)\n", text.empty() ? "" : "\n",
                        std::get<std::string>(table), osu_title(collective),
                        sized ? "Size       " : "");
    for (const auto& [bytes, times] : sizes) {
      if (sized) text += fmt::format("{:<10}", bytes);
      text += fmt::format(" {:17.2f}\n", median(times));
    }
  }
  return text;
}

}  // namespace hatmpi
