// Preloaded into hatmpi to kill it just before its n-th rename, where KILL_AT is n.
#include <dlfcn.h>

#include <csignal>
#include <cstdlib>

extern "C" int rename(const char* from, const char* to) noexcept {
  static const auto real =
      reinterpret_cast<int (*)(const char*, const char*)>(dlsym(RTLD_NEXT, "rename"));
  static long renames = 0;
  const char* wanted = std::getenv("KILL_AT");
  if (wanted != nullptr && ++renames == std::strtol(wanted, nullptr, 10)) std::raise(SIGKILL);
  return real(from, to);
}
