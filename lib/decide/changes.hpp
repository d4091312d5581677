#pragma once

#include "decide/tuning.hpp"

// A tuning as a list of changes, and putting them back to the default.
namespace hatmpi {

// One of a block's decisions, with the ranks and sizes that it holds for.
Change change_of(Collective collective, const RankBlock& block, size_t index);
// A forced algorithm, at every size and rank count.
inline Change forced_change(const Tuning& tuning, Collective collective) {
  return {ChangeKind::rule, collective, tuning.decision_for(collective, 2, 0).choice};
}
// hcoll's switches, the threshold, the launch-time settings, and then each decision that leaves the
// default. A setting that only serves rules is verified with those, and is no change of its own.
std::vector<Change> changes_in(const Tuning& tuning);
// With those settings too, which have variables and assumptions of their own.
std::vector<Change> changes_and_their_aids(const Tuning& tuning);
// Such as "alltoall pairwise, 4 KiB to 64 KiB, 16-31 ranks".
std::string describe(const Change& change);
// Such as "4 KiB to 64 KiB".
std::string sizes_text(const Change& rule);

// For a rule, wherever its choice stands within its sizes, in every block that shares a rank count
// with it. A forced algorithm goes as a whole. hcoll comes back with the last rule, since it was
// only turned off for them.
void withdraw(Tuning& tuning, const Change& change, Reason reason);
// A choice that broke a legal call goes at every size and rank count.
void withdraw(Tuning& tuning, const Withdrawal& withdrawal);
// As a dataset keeps it. A threshold that only the fast level may hold says nothing of the safe
// one.
Withdrawal found_in(const Tuning& tuning, Withdrawal withdrawal);

// An algorithm for UCC stays only while a rule hands UCC its collective.
void drop_settings_without_rules(Tuning& tuning);

// Whether the change alters the speed of calls that other changes govern.
bool affects_others(const Tuning& tuning, const Change& change);

// Whether jobs then set up another component or transport, which can slow their start.
bool brings_a_component(const Tuning& tuning, const Change& change);

// What outranks tuned and keeps the change from taking effect.
Text blocker_of(const Tuning& tuning, const Change& change);
// When the tuning has rules and not one takes effect, what outranks them.
Text blocker_of_all_rules(const Tuning& tuning);

// Whether any of its changes takes effect.
bool has_effect(const Tuning& tuning);

}  // namespace hatmpi
