#include "openmpi/algorithm_schedule.hpp"

namespace hatmpi {

Choice builtin_counterpart(Collective collective, int ranks, Bytes bytes, Bytes element_bytes) {
  Choice choice = after_fallbacks(collective, builtin_choice(collective, ranks, bytes), ranks,
                                  bytes, element_bytes);
  // The built-in choice gives a chain no fan-out, which makes it the pipeline.
  if (algorithm_name(collective, choice) == "chain") return Choice::tuned(collective, "pipeline");
  return choice;
}

void write_schedule(ScheduleBuilder& out, Collective collective, const Choice& choice,
                    Bytes count) {
  find_algorithm(collective, choice.algorithm)->schedule(out, count, choice);
}

void write_builtin_schedule(ScheduleBuilder& out, Collective collective, Bytes count) {
  write_schedule(out, collective,
                 builtin_counterpart(collective, out.size, count * out.element, out.element),
                 count);
}

}  // namespace hatmpi
