#pragma once

#include <memory>
#include <optional>

#include "support/names.hpp"

namespace hatmpi {

enum class MetricKind { time, rate };
constexpr auto spellings(MetricKind) { return std::array{"time", "rate"}; }

// A figure that a program prints, by which its runs are compared.
class Metric {
 public:
  // The figure is the expression's first group, or without one the last number of its match.
  // Throws InputError.
  Metric(const std::string& expression, std::optional<MetricKind> kind);

  // A time as it is and a rate inverted, so that less is better. Nothing for a line without a
  // positive figure. Throws InputError when its words do not tell which of the two it is.
  std::optional<double> cost_in(const std::string& line) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
  std::optional<MetricKind> kind_;
};

}  // namespace hatmpi
