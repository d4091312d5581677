#include "probe/probe.hpp"

#include <fmt/format.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <memory>

#include "launch/ucx_of_openmpi.hpp"
#include "probe/fabric.hpp"
#include "probe/live_system.hpp"
#include "probe/site_settings.hpp"
#include "probe/stack.hpp"
#include "probe/sysfs.hpp"
#include "probe/topology.hpp"
#include "probe/ucc_info.hpp"
#include "probe/ucx_info.hpp"
#include "probe/verbs.hpp"

namespace hatmpi {
namespace {

constexpr double tool_timeout_seconds = 120;
// The usual defaults, from 64 KiB to 64 MiB, do not even hold UCX's own queues and buffers.
constexpr rlim_t least_memlock = 256 * MiB;

// Started early, since each takes a good part of a second.
class StackTool {
 public:
  StackTool(Strings words, const Environment& environment) : name_(words[0]) {
    if (find_program(name_, environment))
      child_ = std::make_unique<Child>(Command{std::move(words), environment});
  }

  Strings lines(Strings& warnings) {
    if (!child_) {
      warnings.push_back(name_ + " is not on the PATH, so its version and settings are unknown");
      return {};
    }
    if (child_->finish(now_seconds() + tool_timeout_seconds) != 0) {
      warnings.push_back(name_ + " failed: " + last_words(child_->errors()));
    }
    return lines_of(child_->unread_output());
  }

  // Once the lines were read.
  Strings errors() const { return child_ ? lines_of(child_->errors()) : Strings{}; }

 private:
  std::string name_;
  std::unique_ptr<Child> child_;
};

utsname system_names() {
  utsname names{};
  ::uname(&names);
  return names;
}

std::string cluster_name(const Environment& environment) {
  if (const auto name = variable(environment, "SLURM_CLUSTER_NAME")) return *name;
  std::string name = host_name();
  name = name.substr(0, name.find('.'));
  name.erase(name.find_last_not_of("0123456789-_") + 1);
  return name.empty() ? "cluster" : name;
}

const Port* same_port(const std::vector<Port>& ports, const Port& wanted) {
  const auto found = std::find_if(ports.begin(), ports.end(), [&](const Port& port) {
    return port.device == wanted.device && port.number == wanted.number;
  });
  return found != ports.end() ? &*found : nullptr;
}

void probe_ports(const fs::path& sysfs, Probe& probe) {
  Machine& machine = probe.machine;
  const std::vector<Port> from_hwloc =
      std::exchange(machine.ports, query_verbs_ports(probe.warnings));
  const std::vector<Port> from_sysfs = read_infiniband_class(sysfs / "class/infiniband");
  for (const auto& port : from_sysfs) {
    if (same_port(machine.ports, port) != nullptr) continue;
    probe.warnings.push_back(fmt::format(
        "the kernel has port {}:{} but libibverbs does not; is its provider library installed?",
        port.device, port.number));
    machine.ports.push_back(port);
  }
  for (auto& port : machine.ports) {
    // verbs' speed field stops at NDR.
    if (const Port* other = same_port(from_sysfs, port)) {
      if (other->rate_gbps) port.rate_gbps = other->rate_gbps;
      if (other->lanes) port.lanes = other->lanes;
      port.pcie_gbps = other->pcie_gbps;
      port.pcie_slot = other->pcie_slot;
      port.pcie_downgrade = other->pcie_downgrade;
      port.driver = other->driver;
    }
    if (const Port* other = same_port(from_hwloc, port); other != nullptr && other->pcie_gbps) {
      port.pcie_gbps = other->pcie_gbps;
      port.pcie_slot = other->pcie_slot;
    }
  }
}

void probe_fabric(const fs::path& sysfs, Probe& probe) {
  Machine& machine = probe.machine;
  if (fs::exists(sysfs / "class/cxi/cxi0") || fs::exists(sysfs / "class/net/hsn0"))
    note_slingshot(machine);
  append(probe.warnings, describe_fabric(machine));
  if (!machine.fabric.kind) return read_ethernet(sysfs, machine);
  for (const char* driver : {"mlx5_core", "mlx4_core", "hfi1", "efa"}) {
    if (!fs::exists(sysfs / "module" / driver) || machine.fabric.driver) continue;
    const auto version = read_attribute(sysfs / "module" / driver / "version");
    machine.fabric.driver = fmt::format("{} {}", driver, version.value_or("in-tree"));
  }
}

bool may_lock_any_memory() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return ::syscall(SYS_capget, &header, sets.data()) == 0 &&
         (sets[0].effective & CAP_TO_MASK(CAP_IPC_LOCK)) != 0;
}

// Root is exempt from the limit, although the site's users are not.
bool lacks_memory_to_lock(const Machine& machine) {
  rlimit limit{};
  return std::ranges::any_of(machine.ports, &Port::can_carry_rdma) &&
         ::getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur < least_memlock &&
         !may_lock_any_memory();
}

// The first of the places where UCC looks.
Strings ucc_configuration(const fs::path& ucc_info, const Environment& environment) {
  const fs::path home = variable(environment, "HOME").value_or("/");
  const std::string named = variable(environment, "UCC_CONFIG_FILE").value_or("auto");
  const fs::path installed = fs::canonical(ucc_info).parent_path().parent_path() / "share/ucc.conf";
  for (const fs::path& path :
       named == "auto" ? std::vector{home / "ucc.conf", installed} : std::vector<fs::path>{named}) {
    if (::access(path.c_str(), R_OK) == 0) return lines_of(read_bytes(path, 16 * MiB));
  }
  return {};
}

// The site's score string may come from UCC's own files too.
void read_ucc_settings(const Environment& environment, Probe& probe) {
  auto& stack = probe.machine.stack;
  const auto ucc_info = find_program("ucc_info", environment);
  if (stack.ucc_collectives.empty() || !ucc_info) return;
  const Strings answer = StackTool({"ucc_info", "-v", "-c"}, environment).lines(probe.warnings);
  stack.ucc = ucc_version_in(answer);
  Strings configuration = ucc_configuration(*ucc_info, environment);
  if (!contains(answer, "UCC_TL_UCP_USE_TUNING=n"))
    note_ucc_sections(take_ucc_sections(configuration), probe.machine);
  const std::string name = ucc_tune_variable;
  for (const auto& line : answer) {
    if (line.starts_with(name + "=") && !stack.ucc_tune)
      stack.ucc_tune = site_list(name, line.substr(name.size() + 1), probe.warnings);
  }
}

Count nominal_clock_mhz(const fs::path& sysfs) {
  for (const char* name : {"base_frequency", "cpuinfo_max_freq"}) {
    const auto khz = parse_integer(
        read_attribute(sysfs / "devices/system/cpu/cpu0/cpufreq" / name).value_or(""));
    if (khz >= 100'000) return *khz / 1000;
  }
  return std::nullopt;
}

void warn_of_other_ucx(const UcxInstallation& ucx, const Environment& environment,
                       Strings& warnings) {
  if (!ucx.library) return;
  const auto on_path = find_program("ucx_info", environment);
  if (!ucx.ucx_info) {
    warnings.push_back(fmt::format(
        "no ucx_info goes with Open MPI's UCX ({}), so its version and settings are unknown",
        ucx.library->string()));
  } else if (on_path && !fs::equivalent(*on_path, *ucx.ucx_info)) {
    warnings.push_back(
        fmt::format("{} is not of the UCX that Open MPI uses, so {} was asked instead",
                    on_path->string(), ucx.ucx_info->string()));
  }
}

}  // namespace

Strings override_warnings(const Environment& environment) {
  Strings overrides;
  for (const auto& entry : environment) {
    const bool setting = entry.first.starts_with("UCX_") || entry.first.starts_with("MPI_UCX_") ||
                         entry.first.starts_with("UCC_") || entry.first.starts_with("OMPI_MCA_");
    // Slurm exports this one into every job.
    if (setting && entry.first != "OMPI_MCA_plm_slurm_args" && !wrong_case_in(entry.first))
      overrides.push_back(entry.first);
  }
  if (overrides.empty()) return {};
  return {"these overrides count as the site's default; unset any that jobs will not have: " +
          join(overrides, ", ")};
}

std::string host_name() { return system_names().nodename; }

Probe probe_this_node(const Environment& environment) {
  Probe probe{probe_topology(), {}, true, usable_cores()};
  Machine& machine = probe.machine;
  machine.name = machine.site = cluster_name(environment);
  machine.kernel = system_names().release;
  if (!machine.cpu.arch) machine.cpu.arch = system_names().machine;
  if (!machine.gpu.count) machine.gpu.count = 0;
  // libibverbs honours the same variable.
  const fs::path sysfs = variable(environment, "SYSFS_PATH").value_or("/sys");
  machine.cpu.clock_mhz = nominal_clock_mhz(sysfs);
  probe_ports(sysfs, probe);
  probe.can_run_mpi = !lacks_memory_to_lock(machine);

  StackTool ompi_info({"ompi_info", "--parsable", "--all"}, environment);
  const UcxInstallation ucx = find_ucx_of_openmpi(environment);
  warn_of_other_ucx(ucx, environment, probe.warnings);
  std::optional<StackTool> ucx_info;
  Strings question{ucx.ucx_info.value_or("ucx_info"), "-v", "-c"};
  // Without memory to lock, ucx_info prints errors about the devices for ever.
  if (probe.can_run_mpi) question.emplace_back("-d");
  if (ucx.ucx_info || !ucx.library) ucx_info.emplace(question, environment);
  const Strings ucx_answer = ucx_info ? ucx_info->lines(probe.warnings) : Strings{};
  const Strings ucx_devices = read_ucx_info(ucx_answer, machine);
  if (machine.stack.ucx) read_ucx_overrides(question[0], ucx_answer, environment, machine);
  probe_fabric(sysfs, probe);
  Strings said = ucx_answer;
  if (ucx_info) append(said, ucx_info->errors());
  probe_system(sysfs, environment, said, machine);
  describe_stack({parse_ompi_info(ompi_info.lines(probe.warnings)), ucx_devices, environment},
                 machine, probe.warnings);
  read_ucc_settings(environment, probe);
  return probe;
}

bool looks_like_login_node(const Machine& machine, const Environment& environment) {
  const auto sbatch = find_program("sbatch", environment);
  // A distribution's client package that was never configured belongs to no cluster.
  const bool configured = variable(environment, "SLURM_CONF") ||
                          variable(environment, "SLURM_CONF_SERVER") ||
                          fs::exists("/etc/slurm/slurm.conf") || fs::exists("/run/slurm/conf");
  return sbatch && (configured || fs::canonical(*sbatch) != "/usr/bin/sbatch") &&
         !variable(environment, "SLURM_JOB_ID") && machine.fabric.kind == FabricKind::tcp &&
         !has_slingshot(machine);
}

}  // namespace hatmpi
