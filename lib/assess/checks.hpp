#pragma once

#include "tuning/plan.hpp"
#include "tuning/tuning.hpp"

// What `verify` times, and what it puts back when that shows a loss.
namespace hatmpi {

// Timed as one, so that it gets one confidence interval.
struct Check {
  std::string subject;
  // A collective's name, or "send" or "isend" for a ping-pong.
  std::string operation;
  int ranks = 0;
  int ranks_per_node = 0;
  std::vector<Bytes> sizes;
  // Whether the bundle means to change it.
  bool changed = false;
  // The decision under test, as indices of block and size. Unset for anything else.
  std::optional<std::pair<size_t, size_t>> decision;
};

// Every changed range at sizes and rank counts between the tuned ones, also spread more thinly over
// the nodes; the sizes whose protocol changes; and every tunable collective as a whole.
std::vector<Check> checks_for(const Tuning& tuning, const Layout& layout, const Plan& plan);

// Puts whatever could have caused the check's loss back to the default, and says what that was.
std::string withdraw(Tuning& tuning, const Check& check);
void withdraw_everything(Tuning& tuning);
bool changes_anything(const Tuning& tuning);

}  // namespace hatmpi
