#pragma once

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "openmpi/collectives.hpp"

namespace hatmpi {

// Who serves a call. `site` is whatever would without hatmpi.
enum class Component { site, tuned, han, ucc, hcoll, other };
constexpr auto spellings(Component) {
  return std::array{"default", "tuned", "han", "ucc", "hcoll", "other"};
}

// One way to run a collective. The numbers apply to `tuned` only.
struct Choice {
  Component component = Component::site;
  int algorithm = 0;
  int segment_bytes = 0;
  int max_requests = 0;

  static Choice tuned(int algorithm, int segment_bytes = 0, int max_requests = 0) {
    return {Component::tuned, algorithm, segment_bytes, max_requests};
  }
  bool is_default() const { return component == Component::site; }
  auto operator<=>(const Choice&) const = default;
};

// The dataset's `algorithm` column: an algorithm of tuned, another component, or "default".
std::string algorithm_name(Collective collective, const Choice& choice);
std::optional<Choice> parse_choice(Collective collective, std::string_view name);
// The name with its segment size or request limit.
std::string describe(Collective collective, const Choice& choice);

// Every algorithm that we sweep, with the segment sizes and request limits worth trying.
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
