#include "probe/system_listing.hpp"

#include <set>

#include "machine/symptoms.hpp"
#include "probe/mounts.hpp"
#include "support/regex.hpp"

namespace hatmpi {
namespace {

constexpr size_t longest_line = 1024;
constexpr size_t most_names = 16;

void note(std::set<std::string>& names, const Strings& more) {
  for (const auto& name : more) {
    if (names.size() < most_names) names.insert(name);
  }
}

class SystemListing {
 public:
  explicit SystemListing(Machine& machine) : machine_(machine) {}

  void read(const std::string& line) {
    if (line.empty() || line.size() > longest_line) return;
    read_attribute_line(line);
    read_limit(line);
    read_interface(line);
    read_roce(line);
    mounts_.read(line);
    if (has_text(line, "iommu") && (has_text(line, "BOOT_IMAGE=") || has_text(line, "root=")))
      read_boot_options(split(line));
    if (const size_t start = line.find("The governor \""); start != std::string::npos)
      read_attribute("scaling_governor", split(line.substr(start) + " \"?", "\"").at(1));
  }

  void finish() {
    auto& system = machine_.system;
    // With this preference, the processor's own powersave keeps the clock up.
    if (system.governor == "powersave" && prefers_performance_) system.governor = "performance";
    if (!system.iommu) system.iommu = iommu_at_boot_;
    if (!bridges_.empty()) system.bridges = join({bridges_.begin(), bridges_.end()}, ",");
    system.roce_v2_gids.assign(gids_.begin(), gids_.end());
    for (const auto& entry : contexts_)
      system.psm_contexts = system.psm_contexts.value_or(0) + entry.second;
    mounts_.apply_to(machine_);
  }

 private:
  void read_attribute_line(const std::string& line) {
    static const Regex path_and_value("^(/[^ ]*[a-z0-9]|kernel[.][a-z_.]+) ?[:=] ?([^:/]+)$");
    static const Regex path_alone("(cat|==>) +(/[^ ]+)( <==)?$");
    if (!awaited_.empty()) read_attribute(std::exchange(awaited_, {}), line);
    if (!has_text(line, "/sys/") && !line.starts_with("kernel.")) return;
    if (const Text path = path_and_value.find(line, 1))
      read_attribute(*path, path_and_value.find(line, 2).value_or(""));
    else
      awaited_ = path_alone.find(line, 2).value_or("");
  }

  void read_attribute(const std::string& path, const std::string& value) {
    auto& system = machine_.system;
    const bool is_a_name =
        value.find_first_not_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos;
    // One slow core holds up all.
    if (path.ends_with("scaling_governor") && is_a_name &&
        system.governor.value_or("performance") == "performance")
      system.governor = value;
    if (path.ends_with("energy_performance_preference"))
      prefers_performance_ = value == "performance";
    if (path.ends_with("ptrace_scope")) system.ptrace_scope = parse_integer(value);
    if (path.ends_with("/nctxts"))
      contexts_[path] = std::clamp<std::int64_t>(parse_integer(value).value_or(0), 0, 1024);
    if (has_text(path, "iommu_group") && path.ends_with("/type")) {
      if (value == "identity") system.iommu = "passthrough";
      if (value.starts_with("DMA") && !system.iommu) system.iommu = "translated";
    }
    if (const std::string index = path.substr(path.rfind('/') + 1);
        has_text(path, "/gid_attrs/types/") && value == "RoCE v2" && parse_integer(index) >= 0)
      note(gids_, {std::to_string(*parse_integer(index))});
  }

  void read_boot_options(const Strings& options) {
    for (const auto& option : options) {
      if (option.ends_with("iommu=off")) iommu_at_boot_ = "off";
      if (iommu_at_boot_ == "off") return;
      if (option == "iommu=pt" || option == "iommu.passthrough=1") iommu_at_boot_ = "passthrough";
      if (option.ends_with("_iommu=on") && !iommu_at_boot_) iommu_at_boot_ = "translated";
    }
  }

  // From `ulimit -a`, in KiB, or from /proc/self/limits, in bytes.
  void read_limit(const std::string& line) {
    const bool is_in_bytes = line.starts_with("Max locked memory");
    if (!is_in_bytes && !line.starts_with("max locked memory")) return;
    const Strings words = split(line);
    const auto limit = parse_integer(is_in_bytes && words.size() > 3 ? words[3] : words.back());
    if (limit >= 0 && limit < 1024 * GiB)
      machine_.system.memlock_bytes = *limit * (is_in_bytes ? 1 : KiB);
  }

  // As ip, ifconfig and ucx_info list them.
  void read_interface(const std::string& line) {
    static const Regex bridge(
        "(^|^[0-9]+: |Device: |scope global )"
        "((docker|virbr|lxcbr|lxdbr|podman|cni|cni-podman)[0-9]{1,3}|br-[0-9a-f]{12}|docker_"
        "gwbridge)(:| |$)");
    const auto is_in_line = [&](const char* part) { return has_text(line, part); };
    if (std::ranges::any_of(std::array{"docker", "br", "podman", "cni"}, is_in_line))
      note(bridges_, bridge.find_all(line, 2));
  }

  void read_roce(const std::string& line) {
    static const Regex in_devinfo(R"(^GID\[ *([0-9]{1,3})\]:.*RoCE v2)");
    static const Regex in_show_gids(R"(^[a-z0-9_]+\s+[0-9]\s+([0-9]{1,3})\s+[0-9a-f]{4}:.*\sv2\s)");
    static const Regex in_dcb("([0-7]):on");
    if (has_text(line, "v2")) {
      note(gids_, in_devinfo.find_all(line, 1));
      note(gids_, in_show_gids.find_all(line, 1));
    }
    // mlnx_qos has a digit for each priority.
    const Strings digits = line.starts_with("enabled") ? split(line) : Strings{};
    if (!line.starts_with("prio-pfc") && digits.size() != 9) return;
    Strings& lossless = machine_.system.lossless_priorities = in_dcb.find_all(line, 1);
    for (size_t i = 1; i < digits.size(); ++i) {
      if (digits[i] == "1") lossless.push_back(std::to_string(i - 1));
    }
    if (lossless.empty()) lossless = {"none"};
  }

  Machine& machine_;
  // The attribute whose value is on the next line.
  std::string awaited_;
  bool prefers_performance_ = false;
  Text iommu_at_boot_;
  std::set<std::string> bridges_, gids_;
  std::map<std::string, std::int64_t> contexts_;
  Mounts mounts_;
};

}  // namespace

void read_system_listing(const Strings& lines, Machine& machine) {
  SystemListing listing(machine);
  for (const auto& line : lines) listing.read(trim(line));
  listing.finish();
  machine.system.symptoms = symptoms_in(join(lines, "\n"));
}

}  // namespace hatmpi
