#pragma once

#include <functional>

#include "bundle/manifest.hpp"

// What a summary opens with: the verdict, and what to do next.
namespace hatmpi {

struct Advice {
  std::string verdict;
  // With its command. Empty when there is nothing to do.
  std::string next_step;
};

// `seconds_to_tune` is asked only when the advice is to measure.
Advice advise(const Manifest& manifest,
              const std::function<double(const Layout&)>& seconds_to_tune);

}  // namespace hatmpi
