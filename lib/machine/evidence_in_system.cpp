// Findings in how the operating system is set up.
#include <fmt/format.h>

#include "machine/evidence.hpp"
#include "support/text.hpp"

namespace hatmpi::evidence_of {
namespace {

constexpr Bytes ample_memlock = 4 * GiB;
// Open MPI's segment for a rank with xpmem. The floor is twice what a container gets by default.
constexpr Bytes shm_per_rank = 16 * MiB;
constexpr Bytes least_shm = 128 * MiB;

bool has_adapter(const Machine& machine) {
  return machine.fabric.kind.value_or(FabricKind::tcp) != FabricKind::tcp || has_slingshot(machine);
}

}  // namespace

Text low_memlock(const Machine& machine) {
  const Bytes limit = machine.system.memlock_bytes.value_or(ample_memlock);
  if (limit >= ample_memlock || !has_adapter(machine)) return std::nullopt;
  return fmt::format("the memlock limit is {}, too low for RDMA", format_bytes(limit));
}

Text small_shm(const Machine& machine) {
  const Bytes needed = std::max(cores_of(machine) * shm_per_rank, least_shm);
  if (machine.system.shm_bytes.value_or(needed) >= needed) return std::nullopt;
  return fmt::format("/dev/shm holds only {}, and a full node of ranks can need {}",
                     format_bytes(*machine.system.shm_bytes), format_bytes(needed));
}

Text shared_tmpdir(const Machine& machine) {
  if (!machine.system.shared_tmpdir) return std::nullopt;
  return fmt::format("the temporary folder, where Open MPI keeps each job's files, is on {}",
                     *machine.system.shared_tmpdir);
}

Text governor(const Machine& machine) {
  const std::string name = machine.system.governor.value_or("");
  if (!contains(std::array{"powersave", "conservative", "ondemand", "schedutil"}, name))
    return std::nullopt;
  return fmt::format("the CPU governor is {}, which lowers the clock of a core that waits", name);
}

// Arm servers are built to translate, and their vendors say to leave that on.
Text iommu(const Machine& machine) {
  if (machine.system.iommu != "translated" || !has_adapter(machine) ||
      machine.cpu.arch.value_or("x86_64") != "x86_64")
    return std::nullopt;
  return "the IOMMU translates every address that the adapter uses";
}

}  // namespace hatmpi::evidence_of
