#pragma once

#include <map>

#include "measure/measurer.hpp"

namespace hatmpi {

// Answers from a recorded dataset, with exactly the rows that are asked for.
class ReplayMeasurer : public Measurer {
 public:
  explicit ReplayMeasurer(const std::vector<Measurement>& recorded);

  std::vector<Measurement> measure(const Batch& batch) override;
  bool offers(const Cell& cell, const Choice& choice) const override;
  // What was recorded, without the times.
  std::map<Cell, std::vector<Choice>> points() const;

 private:
  std::map<Cell, std::map<Choice, std::vector<Measurement>>> rows_;
};

}  // namespace hatmpi
