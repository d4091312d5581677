#include "search/discards.hpp"

#include "support/text.hpp"

#include <fmt/format.h>

#include <set>

namespace hatmpi {

Discards sum_up_discards(const std::vector<Measurement>& rows,
                         const std::vector<Failure>& discarded) {
  std::set<std::pair<Collective, Shape>> accounted_for;
  std::set<std::pair<Collective, bool>> compared_paths;
  for (const auto& row : rows) {
    if (row.choice.is_default()) continue;
    accounted_for.emplace(row.cell.collective, row.cell.shape);
    compared_paths.emplace(row.cell.collective, row.cell.shape.nodes > 1);
  }
  Discards result;
  for (const auto& [cell, choice, reason] : discarded) {
    if (!accounted_for.emplace(cell.collective, cell.shape).second) continue;
    result.sentences.push_back(fmt::format(
        "every {} candidate on {} ranks and {} was discarded ({})", name_of(cell.collective),
        cell.shape.ranks, quantity(cell.shape.nodes, "node"), reason));
    result.leave_a_hole =
        result.leave_a_hole || !compared_paths.contains({cell.collective, cell.shape.nodes > 1});
  }
  return result;
}

}  // namespace hatmpi
