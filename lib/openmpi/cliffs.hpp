#pragma once

#include "openmpi/choice.hpp"

// Where tuned's built-in choice has one rank serve all others in turn. That is found by counting,
// so it holds on any fabric and at any density.
namespace hatmpi {

// What a call must do one after another, with the messages of doubles that programs send.
struct SerialWork {
  double steps = 0;
  double bytes = 0;
};

// What really runs for doubles without a rule.
Choice builtin_choice_for_doubles(Collective collective, int ranks, Bytes bytes);
// The choice must have a cost.
SerialWork serial_work(Collective collective, const Choice& choice, int ranks, Bytes bytes);
// Whether the built-in choice takes so many steps that another may do with a small part of them.
bool may_be_a_cliff(Collective collective, int ranks, Bytes bytes);
// Whether the choice needs a small part of the built-in one's steps, and of its bytes too.
bool avoids_a_cliff(Collective collective, const Choice& choice, int ranks, Bytes bytes);

}  // namespace hatmpi
