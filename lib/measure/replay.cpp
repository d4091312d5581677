#include "measure/replay.hpp"

namespace hatmpi {

ReplayMeasurer::ReplayMeasurer(const std::vector<Measurement>& recorded) {
  for (const auto& row : recorded) rows_[row.cell][row.choice].push_back(row);
}

std::vector<Measurement> ReplayMeasurer::measure(const Batch& batch) {
  std::vector<Measurement> answer;
  for (const auto& choice : batch.choices) {
    if (offers(batch.cell, choice)) append(answer, rows_.at(batch.cell).at(choice));
  }
  return answer;
}

bool ReplayMeasurer::offers(const Cell& cell, const Choice& choice) const {
  const auto found = rows_.find(cell);
  return found != rows_.end() && found->second.contains(choice);
}

std::map<Cell, std::vector<Choice>> ReplayMeasurer::points() const {
  std::map<Cell, std::vector<Choice>> points;
  for (const auto& [cell, choices] : rows_) {
    for (const auto& entry : choices) points[cell].push_back(entry.first);
  }
  return points;
}

}  // namespace hatmpi
