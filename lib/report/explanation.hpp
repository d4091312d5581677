#pragma once

#include "decide/tuning.hpp"
#include "support/document.hpp"

// What becomes of one call, with a bundle and without.
namespace hatmpi {

struct Contender {
  std::string name;
  // Unset when it was not measured and cannot be predicted.
  std::optional<double> time_us;
  Origin origin = Origin::predicted;
  // The size that the time is for, which is the nearest one that was measured.
  Bytes bytes = 0;
};

struct CallExplanation {
  Cell cell;
  Contender without_bundle;
  Contender with_bundle;
  bool changed = false;
  // The fastest other choice, whether or not a bundle may hold it.
  std::optional<Contender> runner_up;
  Strings reasons;

  std::string text() const;
  Document document() const;
};

// Times come from the dataset where it has the communicator, and otherwise from the model.
CallExplanation explain_call(const Tuning& tuning, const Dataset& dataset, const Model& model,
                             const Cell& cell);

}  // namespace hatmpi
