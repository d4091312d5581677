#include "measure/trace.hpp"

namespace hatmpi {

Trace parse_trace(Collective collective, const std::string& symbols) {
  Trace trace;
  const std::string prefix = name_of(collective) + "_intra_";
  // Open MPI 6 renames Allgather's Bruck.
  for (const auto& symbol : split(replace_all(symbols, "k_bruck", "bruck"), ",")) {
    trace.ucc = trace.ucc || (symbol == "ucc" && !trace.entered);
    for (const auto& algorithm : facts_of(collective).algorithms) {
      if (symbol != prefix + std::string(algorithm.symbol)) continue;
      if (!trace.entered) trace.entered = algorithm.id;
      trace.finished = algorithm.id;
    }
  }
  return trace;
}

}  // namespace hatmpi
