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

  // Leaves out what could not be measured, and may add the default as a reference.
  virtual std::vector<Measurement> measure(const Batch& batch) = 0;
  // Whether it is worth asking for this point.
  virtual bool offers(const Cell& cell, const Choice& choice) const = 0;
  // A live measurer can time a point again or at any size, and adds the default to every batch.
  virtual bool is_live() const { return false; }
  // The wall time that a choice of this speed adds to a batch.
  virtual double seconds_for(double /*time_us*/) const { return 0; }
};

}  // namespace hatmpi
