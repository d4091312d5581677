#include "probe/dumps/saved_stack.hpp"

#include <fmt/format.h>

#include "machine/facts.hpp"
#include "probe/dumps/assignments.hpp"
#include "probe/site_settings.hpp"
#include "probe/ucc_info.hpp"
#include "probe/ucx_info.hpp"
#include "support/regex.hpp"

namespace hatmpi {
namespace {

constexpr std::string_view mca_variable = "OMPI_MCA_";
constexpr size_t most_remarks = 20;

// Gives the line with each UCX variable as `ucx_info -c` would print it.
Strings take_assignments(const std::string& line, const std::string& place, SavedStack& stack) {
  static const Regex mca_parameter("^(coll|pml|btl|mtl|mca_base)(_[a-z0-9_]+)? *=");
  static const Regex ini_setting("^UCX_[a-z0-9_]+ += *[^ ]+$");
  std::string content = trim(line);
  if (const size_t equals = content.find('='); equals != std::string::npos) {
    if (mca_parameter.is_in(content)) {
      stack.parameters[trim(content.substr(0, equals))] = trim(content.substr(equals + 1));
      return {};
    }
    if (ini_setting.is_in(content)) content = replace_all(content, " ", "");
  }
  const auto [values, is_unreadable] = assignments_in(content);
  if (is_unreadable && stack.remarks.size() < most_remarks) {
    stack.remarks.push_back(fmt::format(
        "{}: the value in {} cannot be known from this line, so it is left out; give the output of "
        "'export -p' in a job",
        place, cite(content)));
  }
  if (values.empty()) return {line};
  Strings for_ucx;
  for (const auto& [name, value] : values) {
    // Only UCX's names could as well be from its listing of every default.
    if (!content.starts_with("UCX_")) stack.environment[name] = value;
    if (name.starts_with("UCX_") && !wrong_case_in(name))
      for_ucx.push_back(fmt::format("{}={}", name, value));
  }
  return for_ucx;
}

// What ompi_info has not said itself, in Open MPI's order: the environment, and then the files.
void add_sites_parameters(const SavedStack& stack, OpenMpiInfo& info) {
  const auto add = [&](const std::string& name, const std::string& value, const char* source) {
    if (info.values.emplace(name, value).second) info.sources[name] = source;
  };
  for (const auto& [name, value] : stack.environment) {
    if (name.starts_with(mca_variable)) add(name.substr(mca_variable.size()), value, "environment");
  }
  for (const auto& [name, value] : stack.parameters) add(name, value, "file");
}

}  // namespace

bool SavedStack::take(Strings& lines, const std::string& source, std::vector<Machine>& facts) {
  const auto count = [&] {
    return ompi_info.size() + environment.size() + parameters.size() + remarks.size() +
           ucx_sections.size() + ucc_sections.size();
  };
  const size_t before = count();
  unwrap_ompi_info(lines);
  append(ucc_sections, take_ucc_sections(lines));
  append(ucx_sections, take_ucx_sections(lines, source));
  Strings rest;
  for (size_t i = 0; i < lines.size(); ++i)
    append(rest, take_assignments(lines[i], fmt::format("{}:{}", source, i + 1), *this));
  lines = std::move(rest);
  Machine settings;
  settings.stack.ucc = ucc_version_in(lines);
  append(ucx_devices, read_ucx_info(lines, settings));
  const bool has_ucx_info = settings.stack.ucx || !settings.stack.transports.empty();
  if (has_facts(settings)) facts.push_back(settings);
  for (auto& line : lines) {
    const std::string content = trim(line);
    // Line by line, so that two versions in one file are seen to disagree.
    if (has_text(content, "ersion") || has_text(content, "Open MPI")) {
      Machine versions;
      read_ucx_info({content}, versions);
      versions.stack.openmpi = parse_ompi_info({content}).version;
      if (has_facts(versions) && facts.size() <= max_tool_outputs) facts.push_back(versions);
    }
    const bool is_ompi_info =
        content.starts_with("MCA ") || content.starts_with("mca:") || shows_a_debug_build(content);
    const bool is_of_ucx = content.starts_with("UCX_");
    if (is_ompi_info) ompi_info.push_back(content);
    if (is_of_ucx && !has_text(content, " ")) ucx_settings.push_back(content);
    if (is_ompi_info || (has_ucx_info && (content.starts_with('#') || is_of_ucx))) line.clear();
  }
  return count() > before;
}

void SavedStack::apply_sections(Machine& machine, Strings& warnings) const {
  note_ucc_sections(ucc_sections, machine);
  Machine settings;
  read_ucx_info(settings_for(machine, ucx_sections, warnings), settings);
  fill_unknown(machine, settings);
}

void SavedStack::describe(const FindCopy& find_copy, Machine& machine, Strings& warnings) const {
  append(warnings, remarks);
  OpenMpiInfo info = parse_ompi_info(ompi_info);
  info.version = machine.stack.openmpi;
  add_sites_parameters(*this, info);
  read_saved_ucx_overrides(ucx_settings, environment, machine);
  describe_stack({info, ucx_devices, environment, find_copy}, machine, warnings);
}

}  // namespace hatmpi
