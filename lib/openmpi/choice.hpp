#pragma once

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include <functional>
#include "openmpi/collectives.hpp"

namespace hatmpi {

// Who serves a call. `site` is whatever would without hatmpi.
enum class Component { site, tuned, han, ucc, hcoll, other };
constexpr auto spellings(Component) {
  return std::array{"default", "tuned", "han", "ucc", "hcoll", "other"};
}

// One way to run a collective. Only `tuned` has an algorithm and parameters.
struct Choice {
  Component component = Component::site;
  // An Algorithm's id.
  int algorithm = 0;
  // Zero is unset.
  std::array<int, parameter_table.size()> parameters{};

  static Choice tuned(int algorithm) { return {Component::tuned, algorithm}; }
  // The name must be one of the collective's algorithms.
  static Choice tuned(Collective collective, std::string_view name);

  int operator[](Parameter parameter) const {
    return parameters.at(static_cast<size_t>(parameter));
  }
  Choice with(Parameter parameter, int value) const {
    Choice changed = *this;
    changed.parameters.at(static_cast<size_t>(parameter)) = value;
    return changed;
  }
  Choice without_parameters() const { return {component, algorithm}; }
  bool has_parameters() const { return *this != without_parameters(); }
  bool is_default() const { return component == Component::site; }
  auto operator<=>(const Choice&) const = default;
};

// The dataset's `algorithm` column: an algorithm of tuned, another component, or "default".
std::string algorithm_name(Collective collective, const Choice& choice);
// Every parameter, set or not.
std::vector<std::pair<std::string, int>> named_parameters(const Choice& choice);
// The reverse of those two. `value_of` is asked for each parameter by name.
std::optional<Choice> parse_choice(Collective collective, std::string_view name,
                                   const std::function<int(const std::string&)>& value_of = {});
// The name with the parameters that are set.
std::string describe(Collective collective, const Choice& choice);

// What coll/tuned picks by itself for a commutative operation, the same from Open MPI 4.1 to 6.0.
// Only for tunable collectives.
Choice builtin_choice(Collective collective, int ranks, Bytes bytes);
// Every algorithm that we sweep, with the values of its parameters that are worth trying.
std::vector<Choice> tuned_choices(Collective collective, const Version& openmpi);

// What really runs after Open MPI's silent fall-backs.
Choice after_fallbacks(Collective collective, Choice choice, int ranks, Bytes bytes,
                       Bytes element_bytes);
Choice after_fallbacks(Collective collective, const Choice& choice, int ranks, Bytes bytes);

Hazard hazard_of(Collective collective, const Choice& choice, const Version& openmpi);
bool is_for_two_ranks(Collective collective, const Choice& choice);
// Whether a bundle may hold the choice: it is right for every legal call, and this version's rules
// can express it.
bool is_writable(Collective collective, const Choice& choice, const Version& openmpi,
                 bool assume_commutative);
// Rabenseifner turns linear below one element per rank. Rules see bytes, so a win measured on
// floats can be a tenfold loss for the doubles that applications use.
bool turns_linear_on_doubles(Collective collective, const Choice& choice, int ranks, Bytes bytes);

}  // namespace hatmpi
