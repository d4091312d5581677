#pragma once

#include "replay/call_trace.hpp"
#include "support/document.hpp"

namespace hatmpi {

// The seconds that the window took, in each live run or in the one simulation.
struct ReplayResult {
  std::vector<double> runs;
  // With one of the profile's findings replaced, counted from 1.
  std::map<int, std::vector<double>> replaced = {};

  // The rest is a simulation's.
  bool is_simulated = false;
  // The simulated over the real time on the machine that was traced. All times are divided by it.
  std::optional<double> known_error = {};
  std::optional<double> with_bundle = {};
  // Calls that ran as another algorithm than Open MPI's.
  std::set<std::string> approximated = {};
  // Of the bundle's changes.
  Strings not_simulated = {};
};

std::string replay_text(const CallTrace& trace, const ReplayResult& result);
Document replay_document(const CallTrace& trace, const ReplayResult& result);

}  // namespace hatmpi
