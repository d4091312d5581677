#pragma once

#include <memory>

#include "measure/measurer.hpp"
#include "simulate/platform.hpp"
#include "support/process.hpp"

namespace hatmpi {

// The program that runs SimGrid. Throws InputError when hatmpi was built without it.
fs::path find_simulator();

// Answers from SimGrid, every one with the origin `simulated`. The default is offered only where
// tuned serves it.
class SimulatedMeasurer : public Measurer {
 public:
  SimulatedMeasurer(fs::path simulator, Machine machine, const Platform& platform);

  std::vector<Measurement> measure(const Batch& batch) override;
  bool offers(const Cell& cell, const Choice& choice) const override;

 private:
  std::optional<Choice> simulated_choice(const Cell& cell, const Choice& choice) const;
  double simulate(const Cell& cell, int packing, const Choice& choice);

  fs::path simulator_;
  Machine machine_;
  Platform platform_;
  std::pair<Shape, int> running_job_;
  std::unique_ptr<Child> running_;
  std::map<std::tuple<Cell, int, Choice>, double> times_;
};

}  // namespace hatmpi
