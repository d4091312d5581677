// Lists this node as a shell would, so that one reader serves both it and saved output.
#include "probe/live_system.hpp"

#include <fmt/format.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sys/uio.h>
#include <unistd.h>

#include "probe/system_listing.hpp"

namespace hatmpi {
namespace {

constexpr double dcb_seconds = 10;
constexpr int gids_to_read = 16;

void list_attribute(const fs::path& sysfs, const fs::path& path, Strings& lines) {
  if (const auto value = read_attribute(sysfs / path))
    lines.push_back(fmt::format("/sys/{}:{}", path.string(), *value));
}

void list_port(const fs::path& sysfs, const Port& port, const Environment& environment,
               Strings& lines) {
  const fs::path device = fs::path("class/infiniband") / port.device;
  list_attribute(sysfs, device / "device/iommu_group/type", lines);
  list_attribute(sysfs, device / "nctxts", lines);
  if (port.kind != FabricKind::roce) return;
  const fs::path gids = device / "ports" / std::to_string(port.number) / "gid_attrs";
  for (int index = 0; index < gids_to_read; ++index)
    list_attribute(sysfs, gids / "types" / std::to_string(index), lines);
  if (const auto interface = read_attribute(sysfs / gids / "ndevs/0");
      interface && find_program("dcb", environment)) {
    const Command question{{"dcb", "pfc", "show", "dev", *interface}, environment};
    append(lines, lines_of(run(question, dcb_seconds).output));
  }
}

void list_interfaces(Strings& lines) {
  ifaddrs* interfaces = nullptr;
  if (::getifaddrs(&interfaces) != 0) return;
  for (const ifaddrs* one = interfaces; one != nullptr; one = one->ifa_next) {
    if (one->ifa_addr != nullptr && one->ifa_addr->sa_family == AF_INET &&
        (one->ifa_flags & IFF_UP) != 0)
      lines.emplace_back(one->ifa_name);
  }
  ::freeifaddrs(interfaces);
}

// A container's filter refuses the call even for the process's own memory.
bool may_read_processes() {
  char byte = 0;
  const iovec place{&byte, 1};
  return ::process_vm_readv(::getpid(), &place, 1, &place, 1, 0) == 1;
}

}  // namespace

void probe_system(const fs::path& sysfs, const Environment& environment, Strings said,
                  Machine& machine) {
  Strings& lines = said;
  for (const char* name : {"scaling_governor", "energy_performance_preference"})
    list_attribute(sysfs, fs::path("devices/system/cpu/cpu0/cpufreq") / name, lines);
  for (const Port& port : machine.ports) {
    if (port.can_carry_rdma()) list_port(sysfs, port, environment, lines);
  }
  if (const auto scope = read_attribute("/proc/sys/kernel/yama/ptrace_scope"))
    lines.push_back("kernel.yama.ptrace_scope = " + *scope);
  if (!may_read_processes()) lines.emplace_back("process_vm_readv: Operation not permitted");
  append(lines, lines_of(read_bytes("/proc/self/mounts", GiB)));
  if (!machine.ports.empty()) append(lines, lines_of(read_bytes("/proc/self/limits", MiB)));
  std::error_code absent;
  const std::string temporary = variable(environment, "TMPDIR").value_or("/tmp");
  lines.push_back("TMPDIR=" + fs::weakly_canonical(temporary, absent).string());
  list_interfaces(lines);
  read_system_listing(lines, machine);
  if (!machine.system.iommu && !machine.ports.empty() &&
      visible_entries(sysfs / "kernel/iommu_groups").empty())
    machine.system.iommu = "off";
}

}  // namespace hatmpi
