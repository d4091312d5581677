#include "probe/dumps/ucx_sections.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <set>

namespace hatmpi {
namespace {

// Under the names that UCX gives them.
struct Processor {
  const char* vendor;
  const char* model;
  const char* arch;
  // What the name in lscpu holds, where that tells.
  const char* pattern;
};

constexpr std::array<Processor, 17> ucx_processors{{
    {"AMD", "Naples", "x86_64", "*EPYC 7??1*"},
    {"AMD", "Rome", "x86_64", "*EPYC 7??2*"},
    {"AMD", "Milan", "x86_64", "*EPYC 7??3*"},
    {"AMD", "Genoa", "x86_64", "*EPYC 9??4*"},
    {"AMD", "Turin", "x86_64", "*EPYC 9??5*"},
    {"AMD", "unknown", "x86_64", "*AMD*"},
    {"Intel", "Haswell", "x86_64", "*Intel*E?-* v3*"},
    {"Intel", "Broadwell", "x86_64", "*Intel*E?-* v4*"},
    {"Intel", "Skylake", "x86_64", "*Intel* [3-9][12][0-9][0-9]*"},
    {"Intel", "Icelake", "x86_64", "*Intel*"},
    {"Intel", "Emerald Rapids", "x86_64", "*Intel*"},
    {"Intel", "unknown", "x86_64", "*Intel*"},
    {"Nvidia", "Grace", "aarch64", "*Neoverse-V2*"},
    {"Nvidia", "Vera", "aarch64", "*Olympus*"},
    {"Fujitsu ARM", "FUJITSU-A64FX", "aarch64", "*A64FX*"},
    {"Generic ARM", "ARM 64-bit", "aarch64", "*Neoverse*"},
    {"Generic PPC", "unknown", "ppc64le", "*POWER*"},
}};

bool fits(const std::string& pattern, const std::string& text) {
  return ::fnmatch(pattern.c_str(), text.c_str(), FNM_CASEFOLD) == 0;
}

std::vector<Processor> possible_processors(const Machine& machine) {
  std::vector<Processor> of_its_arch;
  std::vector<Processor> of_its_name;
  for (const Processor& one : ucx_processors) {
    if (machine.cpu.arch.value_or(one.arch) != one.arch) continue;
    of_its_arch.push_back(one);
    if (!fits(one.pattern, machine.cpu.model.value_or(""))) continue;
    of_its_name.push_back(one);
    // Such a pattern is for a number, which gives the generation.
    if (std::string_view(one.pattern).find_first_of("?[") != std::string_view::npos) break;
  }
  return of_its_name.empty() ? of_its_arch : of_its_name;
}

// Nothing when the dumps do not tell.
std::optional<bool> holds_on(const Machine& machine, const UcxSection& section) {
  std::set<bool> answers;
  for (const Processor& one : possible_processors(machine)) {
    answers.insert(
        std::all_of(section.filters.begin(), section.filters.end(), [&](const auto& filter) {
          return !filter.first.starts_with("CPU ") ||
                 fits(filter.second, filter.first == "CPU model" ? one.model : one.vendor);
        }));
  }
  if (answers == std::set{false}) return false;
  const bool is_known = answers == std::set{true} && !section.filters.contains("DMI product name");
  return is_known ? std::optional(true) : std::nullopt;
}

}  // namespace

bool may_have_processor(const Machine& machine, const std::string& vendor,
                        const std::string& model) {
  return holds_on(machine, {"", {{"CPU vendor", vendor}, {"CPU model", model}}}) != false;
}

std::vector<UcxSection> take_ucx_sections(Strings& lines, const std::string& source) {
  std::vector<UcxSection> sections;
  std::optional<UcxSection> open;
  const auto close = [&] {
    if (open && !open->settings.empty()) sections.push_back(*open);
    open.reset();
  };
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string line = trim(lines[i]);
    if (line.starts_with('[') && line.ends_with(']')) {
      close();
      open = {fmt::format("{}:{}", source, i + 1)};
    }
    if (!open || line.empty() || has_text("[#;", line.substr(0, 1))) continue;
    const size_t equals = line.find('=');
    const std::string name = trim(line.substr(0, equals));
    const std::string value = equals != std::string::npos ? trim(line.substr(equals + 1)) : "";
    if (contains(std::array{"CPU vendor", "CPU model", "DMI product name"}, name)) {
      open->filters[name] = value;
    } else if (!name.starts_with("UCX_")) {
      close();
    } else if (!open->filters.empty()) {
      open->settings.push_back(fmt::format("{}={}", name, value));
    }
    if (open && !open->filters.empty()) lines[i].clear();
  }
  close();
  return sections;
}

Strings settings_for(const Machine& machine, const std::vector<UcxSection>& sections,
                     Strings& warnings) {
  Strings settings;
  Strings unclear;
  for (const UcxSection& section : sections) {
    const auto holds = holds_on(machine, section);
    if (!holds) unclear.push_back(section.place);
    if (holds == true) append(settings, section.settings);
  }
  if (!unclear.empty()) {
    warnings.push_back(fmt::format(
        "{}: this section of ucx.conf is for one kind of node, which may or may not be this one, "
        "so it is left out, as are any others like it; give the output of 'ucx_info -c' on a node",
        unclear[0]));
  }
  return settings;
}

}  // namespace hatmpi
