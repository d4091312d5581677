#include "bundle/load_data.hpp"

#include <fmt/format.h>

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
  const bool needs_release = dialect_of(manifest.at(Level::safe)) == Dialect::classic_v2 ||
                             dialect_of(manifest.at(Level::fast)) == Dialect::classic_v2;
  const auto ucx = ucx_of(machine);
  return fmt::format(
      "{}{} {}\n", stack_key,
      needs_release ? to_string(openmpi_of(machine)) : series_of(openmpi_of(machine)),
      ucx ? series_of(*ucx) : "-");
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
  text += "default " + name_of(levels.at(0).level) + "\n" + site_lines(manifest.tuning.machine);
  for (const auto& [level, settings] : levels) {
    text += "level " + name_of(level) + "\n";
    for (const auto& group : settings.groups) text += group_lines(group, manifest.tuning.layout);
    if (const Strings names = settings.to_forward(); !names.empty())
      text += "forward " + join(names, " ") + "\n";
  }
  return text;
}

std::string load_section(const fs::path& home, const Strings& names, const std::string& data) {
  return fmt::format("bundle {}\nnames {}\n{}", home.string(), join(names, " "), data);
}

std::string load_data_heading() { return "# Written by hatmpi, and read by choose.sh.\n"; }

std::string load_data_in(const std::string& file) {
  const size_t start = file.find(std::string("\n") + stack_key);
  return start == std::string::npos ? "" : file.substr(start + 1);
}

std::string stack_in(const std::string& data) { return data.substr(0, data.find('\n')); }

}  // namespace hatmpi
