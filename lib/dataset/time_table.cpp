#include "dataset/time_table.hpp"

#include <cmath>

#include "machine/site_defaults.hpp"
#include "numerics/statistics.hpp"

namespace hatmpi {
namespace {

using Rows = std::vector<const Measurement*>;

void keep_most_trusted(Rows& rows) {
  const auto rank = [](const Measurement* row) { return std::pair(row->origin, row->statistic); };
  const auto best = rank(*std::min_element(rows.begin(), rows.end(),
                                           [&](auto* a, auto* b) { return rank(a) < rank(b); }));
  std::erase_if(rows, [&](auto* row) { return rank(row) != best; });
}

std::map<Choice, Rows> by_real_choice(const Cell& cell, const Rows& rows) {
  std::map<Choice, Rows> direct;
  std::map<Choice, Rows> fallen_back;
  for (const auto* row : rows) {
    const Choice real = after_fallbacks(cell.collective, row->choice, cell.shape.ranks, cell.bytes);
    (real == row->choice ? direct : fallen_back)[real].push_back(row);
  }
  direct.merge(fallen_back);
  return direct;
}

Timing combine(const Rows& rows, const std::vector<double>& times) {
  double variance = 0;
  for (const auto* row : rows) variance += std::pow(row->spread.value_or(0), 2);
  const double within_rows = std::sqrt(variance) / static_cast<double>(rows.size());
  return {median(times),
          std::max(within_rows, relative_error_of_median(times)),
          rows[0]->origin,
          rows.size(),
          rows[0]->statistic,
          std::all_of(rows.begin(), rows.end(), [](auto* row) { return row->batch > 0; })};
}

CellTimes cell_times(const Cell& cell, Rows rows) {
  keep_most_trusted(rows);
  const auto groups = by_real_choice(cell, rows);
  std::map<std::pair<int, int>, double> default_by_batch;
  std::vector<double> default_times;
  for (const auto* row : rows) {
    if (!row->choice.is_default()) continue;
    default_times.push_back(row->time_us);
    if (row->batch > 0) default_by_batch[{row->launch, row->batch}] = row->time_us;
  }
  const double usual_default = default_times.empty() ? 0 : median(default_times);
  CellTimes times;
  for (const auto& [choice, group] : groups) {
    std::vector<double> adjusted;
    for (const auto* row : group) {
      const auto beside = default_by_batch.find({row->launch, row->batch});
      adjusted.push_back(row->time_us *
                         (beside != default_by_batch.end() ? usual_default / beside->second : 1));
    }
    times[choice] = combine(group, adjusted);
  }
  return times;
}

}  // namespace

TimeTable tabulate(std::span<const Measurement> rows) {
  std::map<Cell, Rows> by_cell;
  for (const auto& row : rows) {
    const bool empty_call = row.cell.bytes == 0 && row.cell.collective != Collective::barrier;
    if (is_tunable(row.cell.collective) && row.cell.shape.ranks > 1 && !empty_call) {
      by_cell[row.cell].push_back(&row);
    }
  }
  TimeTable table;
  for (auto& [cell, cell_rows] : by_cell)
    table.emplace_hint(table.end(), cell, cell_times(cell, std::move(cell_rows)));
  return table;
}

const Timing* default_timing(const Machine& machine, const Cell& cell, const CellTimes& times) {
  const auto found = times.find(times.contains({}) ? Choice{} : default_choice(machine, cell));
  return found != times.end() ? &found->second : nullptr;
}

}  // namespace hatmpi
