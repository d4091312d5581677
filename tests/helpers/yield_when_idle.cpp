// Preloaded where ranks share a processor. A loop that waits in UCX would otherwise keep the rank
// that it waits for from running.
#include <dlfcn.h>
#include <sched.h>

extern "C" unsigned ucp_worker_progress(void* worker) {
  static const auto real = reinterpret_cast<decltype(&ucp_worker_progress)>(
      dlsym(dlopen("libucp.so.0", RTLD_LAZY), "ucp_worker_progress"));
  const unsigned events = real(worker);
  if (events == 0) sched_yield();
  return events;
}
