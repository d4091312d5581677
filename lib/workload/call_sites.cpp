#include "workload/call_sites.hpp"

#include <fmt/format.h>

namespace hatmpi {

Strings describe_call_sites(const std::vector<CodeAddress>& code, const Environment& environment) {
  Strings sites;
  std::map<std::string, std::vector<size_t>> by_module;
  for (const auto& address : code) {
    by_module[address.module].push_back(sites.size());
    sites.push_back(fmt::format("{}+{:#x}", address.module, address.call));
  }
  if (!find_program("addr2line", environment)) return sites;
  for (const auto& [module, indices] : by_module) {
    Strings words{"addr2line", "--functions", "--demangle", "--exe=" + module};
    for (const size_t i : indices) words.push_back(fmt::format("{:#x}", code[i].call));
    const Strings lines = split(run({words, environment}, 120).output, "\n");
    if (lines.size() != 2 * indices.size()) continue;
    for (size_t i = 0; i < indices.size(); ++i) {
      const std::string& function = lines[2 * i];
      const std::string line = lines[2 * i + 1].substr(0, lines[2 * i + 1].find(" (discriminator"));
      std::string& site = sites[indices[i]];
      if (!line.ends_with(":?") && !line.ends_with(":0")) site = line;
      if (function != "??") site = fmt::format("{} at {}", function, site);
    }
  }
  return sites;
}

}  // namespace hatmpi
