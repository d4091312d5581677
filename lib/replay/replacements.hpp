#pragma once

#include <unordered_map>

#include "replay/pairing.hpp"

// The calls of hand-written collectives in a window, and the MPI calls that would stand for them.
namespace hatmpi {

struct Replacements {
  struct Call {
    // Without its channel.
    Step step;
    const std::vector<int>* members;
  };

  // Counted from 1. Only for calls that lie wholly in the window.
  std::unordered_map<int, int> finding_of_meeting;
  // By rank, and by the paired call after which it is made: the last in which that rank sends or
  // gets a part of the data.
  std::vector<std::map<size_t, Call>> calls;
};

// The result refers to the findings.
Replacements find_replacements(const PairedCalls& paired, const std::vector<Finding>& findings);

}  // namespace hatmpi
