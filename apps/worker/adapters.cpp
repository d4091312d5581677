#include "adapters.hpp"

#include <glob.h>
#include <sched.h>

#include <cstdlib>
#include <fstream>

#include "request.hpp"

namespace worker {
namespace {

// libibverbs honours the same variable.
std::string sysfs_class(const char* name) {
  const char* sysfs = std::getenv("SYSFS_PATH");
  return std::string(sysfs != nullptr ? sysfs : "/sys") + "/class/" + name + "/";
}

std::string first_word_of(const std::string& path) {
  std::string word;
  std::ifstream(path) >> word;
  return word;
}

}  // namespace

void move_beside(const std::string& device) {
  cpu_set_t beside;
  CPU_ZERO(&beside);
  for (const char* kind : {"infiniband", "net"}) {
    const std::string list = first_word_of(sysfs_class(kind) + device + "/device/local_cpulist");
    for (const auto& range : split(list, ',')) {
      const auto ends = split(range, '-');
      for (int cpu = std::stoi(ends.front()); cpu <= std::stoi(ends.back()); ++cpu)
        CPU_SET(cpu, &beside);
    }
  }
  cpu_set_t mine;
  cpu_set_t both;
  sched_getaffinity(0, sizeof mine, &mine);
  CPU_AND(&both, &mine, &beside);
  if (!CPU_EQUAL(&both, &mine)) sched_setaffinity(0, sizeof beside, &beside);
}

PortErrors port_errors() {
  // Discards and waits are left out, since a healthy fabric has those under load.
  const std::string pattern =
      sysfs_class("infiniband") +
      "*/ports/*/counters/{symbol_error,link_error_recovery,link_downed,port_rcv_errors,"
      "local_link_integrity_errors,excessive_buffer_overrun_errors}";
  glob_t found{};
  PortErrors errors;
  glob(pattern.c_str(), GLOB_BRACE, nullptr, &found);
  for (size_t i = 0; i < found.gl_pathc; ++i) {
    const auto parts = split(found.gl_pathv[i], '/');
    const std::string count = first_word_of(found.gl_pathv[i]);
    const auto last = parts.rbegin();
    if (std::strtoull(count.c_str(), nullptr, 10) > 0)
      errors[last[4] + ":" + last[2] + "/" + last[0]] = count;
  }
  globfree(&found);
  return errors;
}

}  // namespace worker
