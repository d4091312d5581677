#pragma once

#include "decide/tuning.hpp"

// What each change assumes of a program, and so which level may hold it.
namespace hatmpi {

// Without a bundle, a blocking send below this size may return before its receive is posted.
Bytes buffered_below(const Machine& machine);

// An administrator who names a low --min-threshold wants it at the safe level too.
Assumptions granted_by_floor(Bytes floor);

bool turns_adapt_on(const LaunchSetting& setting);
// Why no level may hold it, to follow its name in a sentence. Datasets keep their winners, so a
// value that proves harmful must be named here, and not only leave the table.
Text fault_of(const LaunchSetting& setting, const Machine& running);

Assumptions assumptions_of(const LaunchSetting& setting, const Machine& machine);
Assumptions assumptions_of(const Tuning& tuning, const Change& change);
// Of all its changes together.
Assumptions assumptions_of(const Tuning& tuning);

// The settings that assume no more than this.
LaunchSettings within(LaunchSettings settings, const Machine& machine, const Assumptions& assumed);

// One sentence for each choice or setting that this hatmpi would not write at the tuning's level.
Strings unsafe_changes(const Tuning& tuning);
// The tuning at that level, without those. What was verified of it holds only if nothing went.
Tuning cut_down_to(Level level, Tuning tuning);

}  // namespace hatmpi
