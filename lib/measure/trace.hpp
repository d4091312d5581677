#pragma once

#include "openmpi/choice.hpp"

namespace hatmpi {

// What the worker saw run in one call.
struct Trace {
  // The algorithm of tuned that was entered, and the one that it fell back to, if any.
  std::optional<int> entered;
  std::optional<int> finished;
  bool ucc = false;
};

Trace parse_trace(Collective collective, const std::string& symbols);

}  // namespace hatmpi
