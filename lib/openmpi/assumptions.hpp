#pragma once

#include <algorithm>
#include <array>
#include <set>
#include <string>

#include "support/names.hpp"

// What a change can ask of a program, and the two levels of a bundle that differ in it.
namespace hatmpi {

enum class Assumption { commutative, valid_types, no_buffering, own_stack, no_workaround };
constexpr auto spellings(Assumption) {
  return std::array{"commutative", "valid_types", "no_buffering", "own_stack", "no_workaround"};
}
using Assumptions = std::set<Assumption>;

inline const Assumptions all_assumptions{Assumption::commutative, Assumption::valid_types,
                                         Assumption::no_buffering, Assumption::own_stack,
                                         Assumption::no_workaround};

inline bool is_within(const Assumptions& needed, const Assumptions& assumed) {
  return std::includes(assumed.begin(), assumed.end(), needed.begin(), needed.end());
}

// To follow "the program" in a sentence.
inline std::string explanation_of(Assumption assumption) {
  constexpr std::array texts{"uses only reductions that commute, on datatypes with lower bound 0",
                             "passes a datatype or MPI_DATATYPE_NULL even where MPI ignores it",
                             "does not rely on a send being buffered",
                             "loads the Open MPI and UCX that the bundle was made for",
                             "works without the site's own values that the bundle replaces"};
  static_assert(texts.size() == spellings(Assumption{}).size());
  return texts.at(static_cast<size_t>(assumption));
}

enum class Level { safe, fast };
constexpr auto spellings(Level) { return std::array{"safe", "fast"}; }
inline Level other_than(Level level) { return level == Level::safe ? Level::fast : Level::safe; }

}  // namespace hatmpi
