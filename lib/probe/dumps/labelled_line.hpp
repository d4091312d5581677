#pragma once

#include <string>

#include "support/text.hpp"

namespace hatmpi {

// "  Core(s) per socket:   24". The label is empty when the line has no colon.
struct LabelledLine {
  std::string label;
  std::string value;

  explicit LabelledLine(std::string_view line) {
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos) return;
    label = trim(line.substr(0, colon));
    value = trim(line.substr(colon + 1));
  }

  std::string first_word() const { return value.substr(0, value.find_first_of(" \t")); }
};

}  // namespace hatmpi
