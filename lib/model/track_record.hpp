#pragma once

#include <optional>

#include "model/claims.hpp"
#include "openmpi/cell.hpp"
#include "openmpi/choice.hpp"

// How the model has done on one machine's own measurements of a collective. Gains are logarithms.
namespace hatmpi {

// The part of the predicted differences from the default that was really measured.
class Agreement {
 public:
  void add(const std::vector<TriedPrediction>& of_one_algorithm);

  bool is_known() const { return gains_.weight + losses_.weight > 0; }
  // From 0 to 1, and 1 without measurements.
  double share() const;
  bool refutes() const;
  // What a predicted gain or loss is worth on this machine.
  double scaled(double predicted) const;

 private:
  struct Slope {
    double weight = 0;
    double product = 0;
    double value() const;
  };
  Slope gains_;
  Slope losses_;
};

// What came of predicting the largest measured job from the smaller ones.
struct Foresight {
  // The nodes of the jobs that predicted, and the job that they predicted.
  int from_nodes = 0;
  Shape job = {};
  // Of which of an algorithm and the default is the faster, and by how much.
  std::optional<Claims> claims = {};

  bool has_held() const;
  bool has_failed() const;
  // Whether a larger job is so near that the same kind of prediction holds without further checks.
  bool is_near(const Shape& shape) const;
  // Whether a larger job has nodes as full as that one had.
  bool speaks_for(const Cell& cell) const;
};

// From each choice's gains over the default, by ascending size. Neighbouring sizes at which the
// same one of the two is predicted to win count as one rule.
std::optional<Claims> claims_from_series(
    const std::map<Choice, std::vector<TriedPrediction>>& by_choice);

}  // namespace hatmpi
