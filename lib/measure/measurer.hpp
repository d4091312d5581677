#pragma once

#include <vector>

#include "dataset/dataset.hpp"

namespace hatmpi {

// Choices to time against each other in one cell.
struct Batch {
  Cell cell;
  // The ranks per node of the job that the communicator is part of.
  int layout = 0;
  std::vector<Choice> choices;
};

// Where the search gets its answers: live, replayed or simulated.
class Measurer {
 public:
  virtual ~Measurer() = default;

  // Leaves out what could not be measured.
  virtual std::vector<Measurement> measure(const Batch& batch) = 0;
  // Whether it is worth asking for this point.
  virtual bool offers(const Cell& cell, const Choice& choice) const = 0;
  // Whether every batch times the default too, without being asked.
  virtual bool includes_default() const { return false; }
  // The wall time that a choice of this speed adds to a batch.
  virtual double seconds_for(double /*time_us*/) const { return 0; }
};

}  // namespace hatmpi
