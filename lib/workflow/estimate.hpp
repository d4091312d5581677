#pragma once

#include "workflow/bench.hpp"

// What a campaign would cost, by the model, and what a budget would leave out of it.
namespace hatmpi {

struct CostEstimate {
  struct Part {
    std::string name;
    Shape shape;
    // The largest size of a part that is measured, and the smallest of one that is left out.
    Bytes bytes = 0;
    SweepCost cost;
  };
  std::vector<Part> parts;
  std::vector<Part> left_out;
  SweepCost total;
  size_t launches = 0;
};

// `seconds` is the time for measuring.
CostEstimate estimate_cost(const Model& model, const PlannedCampaign& planned, double seconds);
// For `tune` with nothing but the layout given, verification included.
double seconds_to_tune(const Model& model, const Machine& machine, const Layout& layout);

}  // namespace hatmpi
