#include "bundle/load_data.hpp"

#include <fmt/format.h>

#include "bundle/loaders.hpp"
#include "bundle/routing.hpp"
#include "machine/site_defaults.hpp"

namespace hatmpi {
namespace {

constexpr const char* stack_key = "stack ";

std::string series_of(const Version& version) {
  return fmt::format("{}.{}", version.major, version.minor);
}

std::string stack_line(const Manifest& manifest) {
  const Machine& machine = manifest.tuning.machine;
  // Request limits came in the middle of a series, and an older release would drop the whole file.
  bool needs_release = false;
  for_each_tuning(manifest, [&](const Tuning& tuning) {
    needs_release = needs_release || dialect_of(tuning) == Dialect::classic_v2;
  });
  const auto ucx = ucx_of(machine);
  return fmt::format(
      "{}{} {}\n", stack_key,
      needs_release ? to_string(openmpi_of(machine)) : series_of(openmpi_of(machine)),
      ucx ? series_of(*ucx) : "-");
}

// What a shell can compare without starting a program. People and tools spell a processor
// differently, but agree on its number.
std::string hardware_lines(const Machine& machine) {
  std::string text = machine.gpu.count > 0 ? "" : "hardware no-gpus\n";
  if (has_rdma_fabric(machine)) text += "hardware rdma\n";
  std::string digits;
  for (const char letter : machine.cpu.model.value_or("")) {
    digits = std::isdigit(static_cast<unsigned char>(letter)) != 0 ? digits + letter : "";
    if (digits.size() == 4) return fmt::format("{}hardware cpu {}\n", text, digits);
  }
  return text;
}

std::string site_place_lines(const SitePlace& site) {
  std::string text = "partition " + site.partition + "\n";
  if (!site.modules.empty()) text += "modules " + join(site.modules, " ") + "\n";
  if (!site.ompi_info.empty()) text += "program " + site.ompi_info + "\n";
  return text;
}

// A value that the site itself has set is not the user's.
std::string site_lines(const Machine& machine) {
  std::string text;
  for (const auto& [name, setting] : machine.site_settings)
    text += fmt::format("site {} {}\n", name, setting.value);
  if (const Text& scores = machine.stack.ucc_tune; scores && !has_control_character(*scores))
    text += fmt::format("site UCC_CL_BASIC_TUNE {}\n", *scores);
  return text;
}

std::string group_lines(const Group& group, const Layout& layout) {
  std::string text = "group\n";
  const auto add = [&](const char* key, const std::string& rest) {
    text += fmt::format("{} {}\n", key, rest);
  };
  for (const auto& [name, value] : group.variables) {
    if (name.ends_with("_filename")) add("file", value);
    add("unless", name);
  }
  for (const auto& name : group.yields_to) {
    if (!group.variables.contains(name)) add("unless", name);
  }
  for (const auto& name : group.dormant) add("unless-exported", name);
  if (group.needs) add("with", *group.needs);
  if (group.most_ranks) {
    add(group.needs_known_size ? "only-up-to" : "not-above",
        fmt::format("{} {}", *group.most_ranks, layout.densest()));
  }
  for (const auto& name : group.dormant) add("mask", name);
  for (const auto& [name, value] : group.variables) add("set", name + " " + value);
  return text;
}

}  // namespace

std::string load_data_of(const Manifest& manifest, const std::vector<LevelToLoad>& levels) {
  std::string text = stack_line(manifest);
  if (!manifest.required_module.empty()) text += "requires " + manifest.required_module + "\n";
  if (manifest.site) text += site_place_lines(*manifest.site);
  text += fmt::format("layouts {}\ndefault {}\n",
                      join_numbers(manifest.tuning.layout.ranks_per_node, " "),
                      name_of(levels.at(0).level));
  text += hardware_lines(manifest.tuning.machine) + site_lines(manifest.tuning.machine);
  for (const auto& [level, settings, layout] : levels) {
    text += fmt::format("level {}{}\n", name_of(level),
                        layout == any_layout ? "" : " " + std::to_string(layout));
    const Layout jobs = layout == any_layout ? manifest.tuning.layout
                                             : Layout{manifest.tuning.layout.nodes, {layout}};
    for (const auto& group : settings.groups) text += group_lines(group, jobs);
    if (const Strings names = settings.to_forward(); !names.empty())
      text += "forward " + join(names, " ") + "\n";
  }
  return text;
}

std::string load_file(const fs::path& home, const std::string& data) {
  return fmt::format("{}bundle {}\nnames {}\n{}", load_file_title, home.string(), default_name,
                     data);
}

std::string heading_in(const std::string& file) {
  const size_t start = file.find(std::string("\n") + stack_key);
  const size_t last = file.find("\ndefault ", start);
  return last == std::string::npos ? "" : file.substr(start + 1, file.find('\n', last + 1) - start);
}

std::string value_in(const std::string& heading, const std::string& key) {
  for (const auto& line : lines_of(heading)) {
    if (line.starts_with(key + " ")) return line.substr(key.size() + 1);
  }
  return {};
}

}  // namespace hatmpi
