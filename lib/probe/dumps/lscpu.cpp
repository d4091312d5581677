#include "probe/dumps/lscpu.hpp"

#include <cmath>

#include "probe/dumps/labelled_line.hpp"

namespace hatmpi {
namespace {

// A label repeats when the processor has several kinds of core.
using LscpuFields = std::map<std::string, Strings>;

bool is_lscpu_label(const std::string& label) {
  constexpr std::array starts{"Architecture", "CPU(s)",       "On-line CPU", "Thread(s) per",
                              "Core(s) per",  "Socket(s)",    "Cluster(s)",  "CPU socket(s)",
                              "NUMA node",    "Vendor ID",    "Model name",  "CPU MHz",
                              "CPU max MHz",  "CPU min MHz",  "BogoMIPS",    "Flags",
                              "BIOS ",        "Vulnerability"};
  return contains(std::array{"L1d", "L1i", "L2", "L3"}, replace_all(label, " cache", "")) ||
         std::any_of(starts.begin(), starts.end(),
                     [&](const char* start) { return label.starts_with(start); });
}

Text lscpu_text(const LscpuFields& fields, const std::string& label, size_t index = 0) {
  const auto found = fields.find(label);
  if (found == fields.end() || index >= found->second.size()) return std::nullopt;
  const std::string& value = found->second[index];
  return value.empty() || value == "-" ? std::nullopt : Text(value);
}

Count lscpu_count(const LscpuFields& fields, const std::string& label, size_t index = 0) {
  const auto value = parse_integer(lscpu_text(fields, label, index).value_or(""));
  return value > 0 && value < 1'000'000 ? value : std::nullopt;
}

Count lscpu_sockets(const LscpuFields& fields, size_t index) {
  const Count sockets = lscpu_count(fields, "Socket(s)", index);
  return sockets ? sockets : lscpu_count(fields, "CPU socket(s)", index);
}

Count lscpu_cores(const LscpuFields& fields) {
  Count cores;
  for (size_t kind = 0;; ++kind) {
    Count each = lscpu_count(fields, "Core(s) per socket", kind);
    Count groups = lscpu_sockets(fields, kind);
    if (!each) {
      each = lscpu_count(fields, "Core(s) per cluster", kind);
      groups = lscpu_count(fields, "Cluster(s)", kind);
    }
    if (!each || !groups) return cores;
    cores = cores.value_or(0) + *each * *groups;
  }
}

// "CPU(s)" also counts those that are offline, as with SMT switched off.
Count online_threads(const LscpuFields& fields) {
  std::int64_t total = 0;
  for (const auto& range : split(lscpu_text(fields, "On-line CPU(s) list").value_or(""), ",")) {
    const size_t dash = range.find('-');
    const auto first = parse_integer(range.substr(0, dash));
    const auto last = dash == std::string::npos ? first : parse_integer(range.substr(dash + 1));
    if (!first || last < first || last > 1'000'000) return lscpu_count(fields, "CPU(s)");
    total += *last - *first + 1;
  }
  return total > 0 ? total : lscpu_count(fields, "CPU(s)");
}

// Before util-linux 2.34 the size, in "K", is that of one cache; since then it is the sum.
Count lscpu_cache(const LscpuFields& fields, const std::string& level, Count instances) {
  const std::string text =
      lscpu_text(fields, level + " cache").value_or(lscpu_text(fields, level).value_or(""));
  const std::string size = trim(text.substr(0, text.find('(')));
  const Count bytes = parse_bytes(replace_all(size, ",", "."));
  if (!bytes || *bytes == 0 || *bytes > 1024 * GiB) return std::nullopt;
  if (!size.ends_with('K')) return bytes;
  return instances && *instances < 1'000'000 ? Count(*bytes * *instances) : std::nullopt;
}

Machine describe_lscpu(const LscpuFields& fields) {
  Machine machine;
  auto& cpu = machine.cpu;
  cpu.model = lscpu_text(fields, "Model name");
  cpu.arch = lscpu_text(fields, "Architecture");
  if (cpu.arch && has_text(*cpu.arch, " ")) cpu.arch.reset();
  cpu.sockets = lscpu_sockets(fields, 0);
  cpu.cores = lscpu_cores(fields);
  cpu.threads = online_threads(fields);
  cpu.numa_nodes = lscpu_count(fields, "NUMA node(s)");
  // "CPU MHz" is the clock of the moment, which describes nothing.
  const auto mhz =
      parse_number(replace_all(lscpu_text(fields, "CPU max MHz").value_or(""), ",", "."));
  if (mhz > 0.0 && mhz < 1e6) cpu.clock_mhz = std::llround(*mhz);
  // Only Intel has one L3 to a socket; AMD and POWER have several, and old lscpu does not count.
  const Text vendor = lscpu_text(fields, "Vendor ID");
  const bool intel = vendor == "GenuineIntel";
  const Count unknown;
  const Count& private_caches = intel || vendor == "AuthenticAMD" ? cpu.cores : unknown;
  cpu.l1d_bytes = lscpu_cache(fields, "L1d", private_caches);
  cpu.l2_bytes = lscpu_cache(fields, "L2", private_caches);
  cpu.l3_bytes = lscpu_cache(fields, "L3", intel ? cpu.sockets : unknown);
  return machine;
}

}  // namespace

std::vector<Machine> take_lscpu(Strings& lines) {
  std::vector<Machine> machines;
  LscpuFields fields;
  std::vector<std::string*> taken;
  const auto finish = [&] {
    // Prose, too, can have "Architecture:" and "Model name:".
    if (lscpu_count(fields, "CPU(s)") || lscpu_cores(fields)) {
      machines.push_back(describe_lscpu(fields));
      for (auto* line : taken) line->clear();
    }
    fields.clear();
    taken.clear();
  };
  for (auto& line : lines) {
    const LabelledLine field(line);
    if (!is_lscpu_label(field.label)) continue;
    if (field.label == "Architecture" || (field.label == "CPU(s)" && fields.contains("CPU(s)"))) {
      finish();
    }
    fields[field.label].push_back(field.value);
    taken.push_back(&line);
  }
  finish();
  return machines;
}

}  // namespace hatmpi
