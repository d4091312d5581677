// Preloaded into every test. A rank that yields loses its core for a whole time slice when other
// tests want it, and one that spins keeps it from them. One that naps gets it back at once.
#include <ctime>

extern "C" int sched_yield() {
  const timespec briefly{0, 1000};
  return nanosleep(&briefly, nullptr);
}
