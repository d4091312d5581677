#include "probe/dumps/gpus.hpp"

#include "support/regex.hpp"

namespace hatmpi {
namespace {

constexpr size_t most_gpus = 256;

struct GpuListing {
  // Spares most lines the expression.
  const char* needle;
  // Its first group tells one GPU from another.
  Regex line;
  const char* vendor;
};

const auto& gpu_listings() {
  static const std::array<GpuListing, 9> listings{{
      {"GPU", Regex(R"(^\s*GPU([0-9]+)\s.*\b(X|NV[0-9]+|PIX|PXB|PHB|NODE|SYS)\b)"), "nvidia"},
      {"GPU", Regex(R"(^\s*GPU ([0-9]+): .*(NVIDIA|Tesla|Quadro|UUID))"), "nvidia"},
      {"GPU", Regex(R"(^\s*GPU ([0-9a-f]+:[0-9a-f]+:[0-9a-f]+)\.0)"), "nvidia"},
      {"|", Regex(R"(^\s*\| +([0-9]+) .* (On|Off) +\| +[0-9a-f]+:[0-9a-f]+:)"), "nvidia"},
      {"NVIDIA-SMI", Regex("(NVIDIA-SMI) [0-9]"), "nvidia"},
      {"NVIDIA", Regex(R"(^\s*([0-9a-f:]+)\.0 (3D|VGA compatible) controller.*: NVIDIA)"),
       "nvidia"},
      {"GPU[", Regex(R"(^\s*GPU\[([0-9]+)\])"), "amd"},
      {"ROCm", Regex("=+ (ROCm) System Management Interface"), "amd"},
      {"Advanced Micro",
       Regex(
           R"(^\s*([0-9a-f:]+)\.0 (Display controller|Processing accelerators).*: Advanced Micro)"),
       "amd"},
  }};
  return listings;
}

// Such as "Gres=mps:400,gpu:a100:2(S:0,1),gpu:v100:2".
std::int64_t gpus_in_gres(const std::string& line) {
  static const Regex list(R"(\bGres=([^[:space:]]+))");
  static const Regex sockets(R"(\([^)]*\))");
  std::int64_t gpus = 0;
  for (const auto& entries : list.find_all(line, 1)) {
    for (const auto& entry : split(sockets.replace(entries, ""), ",")) {
      const Strings parts = split(lower(entry), ":");
      if (!parts.empty() && parts[0] == "gpu")
        gpus += std::clamp<std::int64_t>(parse_integer(parts.back()).value_or(1), 0, most_gpus);
    }
  }
  return std::min<std::int64_t>(gpus, most_gpus);
}

}  // namespace

bool GpuSigns::read(const Strings& lines) {
  bool any = false;
  for (const auto& line : lines) {
    if (const auto gpus = has_text(line, "res=") && line.size() <= 1024 ? gpus_in_gres(line) : 0;
        gpus > 0) {
      in_slurm = std::max(in_slurm.value_or(0), gpus);
      any = true;
    }
    for (size_t i = 0; i < gpu_listings().size() && line.size() <= 1024; ++i) {
      const GpuListing& listing = gpu_listings().at(i);
      const Text gpu = has_text(line, listing.needle) ? listing.line.find(line, 1) : std::nullopt;
      if (!gpu) continue;
      if (listed[i].size() < most_gpus) listed[i].insert(*gpu);
      vendor = listing.vendor;
      any = true;
    }
  }
  return any;
}

void GpuSigns::apply_to(Machine& machine) const {
  if (machine.gpu.count) return;
  machine.gpu = {in_slurm, vendor};
  for (const auto& entry : listed)
    machine.gpu.count = std::max(machine.gpu.count.value_or(0), std::ssize(entry.second));
  // UCX lists these only where it has found a device.
  for (const auto& [transport, maker] : {std::pair{"cuda_copy", "nvidia"}, {"rocm_copy", "amd"}}) {
    if (!machine.gpu.count && contains(machine.stack.transports, transport))
      machine.gpu = {1, maker};
  }
}

}  // namespace hatmpi
