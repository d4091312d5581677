#pragma once

#include "openmpi/choice.hpp"
#include "transfer/schedule.hpp"

namespace hatmpi {

// What tuned runs by itself, after fall-backs.
Choice builtin_counterpart(Collective collective, int ranks, Bytes bytes, Bytes element_bytes);
// One rank's messages. The choice must have a schedule, and must not fall back.
void write_schedule(ScheduleBuilder& out, Collective collective, const Choice& choice, Bytes count);
// The same for tuned's built-in choice.
void write_builtin_schedule(ScheduleBuilder& out, Collective collective, Bytes count);

}  // namespace hatmpi
