#include "probe/site_settings.hpp"

#include "machine/facts.hpp"
#include "probe/site_rules.hpp"
#include "settings/table.hpp"
#include "support/files.hpp"
#include "support/regex.hpp"

namespace hatmpi {
namespace {

constexpr double ucx_config_seconds = 30;

// These change what UCX says or where it looks, and not how fast it is.
bool is_about_diagnostics(const std::string& name) {
  static const Regex pattern(
      "^UCX_(LOG_|ERROR_|HANDLE_ERRORS|WARN_|DEBUG_|GDB_|PROTO_INFO|STATS_|PROFILE_|MEMTRACK_|VFS_|"
      "(CONFIG|MODULE)_DIR|MODULE_LOG|ADDRESS_DEBUG)");
  return pattern.is_in(name);
}

Environment ucx_values_in(const Strings& lines) {
  Environment values;
  for (const auto& line : lines) {
    const size_t equals = line.find('=');
    // UCX prints this one as a count of clock ticks that has overflowed, differently on every run.
    if (line.starts_with("UCX_DYNAMIC_TL_PROGRESS_FACTOR=")) continue;
    if (line.starts_with("UCX_") && equals != std::string::npos && !is_about_diagnostics(line))
      values[line.substr(0, equals)] = line.substr(equals + 1);
  }
  return values;
}

// Empty when one of the earlier values cannot be written.
Environment values_that_undo(const Environment& with, const Environment& without) {
  Environment undoing;
  for (const auto& [name, value] : without) {
    if (variable(with, name).value_or("") == value) continue;
    if (!is_plain_value(value)) return {};
    undoing[name] = value;
  }
  return undoing;
}

void note_site_setting(Machine& machine, const std::string& name, const SiteSetting& setting) {
  if (is_library_variable(name) && is_plausible({}, setting.value) && !setting.value.empty())
    machine.site_settings.emplace(name, setting);
}

// What undoes one setting, if its usual value is known and differs.
Environment usual_value_for(const Environment::value_type& setting, const Environment& usual) {
  const auto found = usual.find(setting.first);
  return found != usual.end() ? values_that_undo({setting}, {*found}) : Environment{};
}

void note_unusual_values(const Environment& values, const Environment& usual, Machine& machine) {
  for (const auto& [name, value] : values) {
    if (usual.contains(name) && usual.at(name) != value)
      note_site_setting(machine, name, {value, usual_value_for({name, value}, usual)});
  }
}

bool is_override(const Environment::value_type& entry) {
  return entry.first.starts_with("UCX_") && !is_about_diagnostics(entry.first);
}

}  // namespace

void read_saved_ucx_overrides(const Strings& answer, const Environment& environment,
                              Machine& machine) {
  const Environment usual = usual_ucx_values();
  for (const auto& entry : environment) {
    if (!is_override(entry)) continue;
    note_site_setting(machine, entry.first, {trim(entry.second), usual_value_for(entry, usual)});
  }
  note_unusual_values(ucx_values_in(answer), usual, machine);
}

void read_ucx_overrides(const std::string& ucx_info, const Strings& answer,
                        const Environment& environment, Machine& machine) {
  const auto ask = [&](const Environment& under) {
    return ucx_values_in(lines_of(run({{ucx_info, "-c"}, under}, ucx_config_seconds).output));
  };
  Environment cleaned = environment;
  const Environment from_files =
      std::erase_if(cleaned, is_override) > 0 ? ask(cleaned) : ucx_values_in(answer);
  for (const auto& entry : environment) {
    if (!is_override(entry)) continue;
    // One name can stand for the same setting of several transports.
    Environment alone = cleaned;
    alone.insert(entry);
    note_site_setting(machine, entry.first,
                      {trim(entry.second), values_that_undo(ask(alone), from_files)});
  }
  // The files beside UCX itself cannot be hidden from it, so only known defaults undo those.
  Environment usual = usual_ucx_values();
  const fs::path home = variable(cleaned, "HOME").value_or("/");
  if (std::error_code unreadable;
      cleaned.erase("UCX_CONFIG_DIR") > 0 || fs::exists(home / "ucx.conf", unreadable)) {
    cleaned.erase("HOME");
    usual.merge(ask(cleaned));
  }
  note_unusual_values(from_files, usual, machine);
}

void read_openmpi_overrides(const OpenMpiInfo& info, const Environment& environment,
                            Machine& machine) {
  static const Regex replaceable(
      "^(pml|pml_ucx_(tls|devices)|btl|mtl|coll_libnbc_.*|coll_(han|adapt|sm|xhc|acoll)_priority|"
      "coll_han_(use_simple_.*|.*_(segsize|module|algorithm))|coll_hcoll_enable|"
      "coll_ucc_(enable|priority|cts)|orte_launch_agent)$");
  static const Regex about_rules(
      "^coll_(tuned|han)_(use_dynamic(_file)?_rules|dynamic_rules_filename)$|^coll_tuned_.*_"
      "algorithm$");
  const bool has_our_rules = is_in_a_bundle(info.value("coll_tuned_dynamic_rules_filename"));
  for (const auto& [name, source] : info.sources) {
    if (name != lower(name)) continue;
    if (!replaceable.is_in(name) && (has_our_rules || !about_rules.is_in(name))) continue;
    const std::string exported = "OMPI_MCA_" + name;
    if (const Text value = variable(environment, exported))
      note_site_setting(machine, exported, {trim(*value)});
    else if (source.starts_with("file"))
      note_site_setting(machine, exported, {info.value(name)});
  }
  for (const char* name : {"UCC_TL_UCP_TUNE", "UCC_TUNE"})
    note_site_setting(machine, name, {trim(variable(environment, name).value_or(""))});
}

}  // namespace hatmpi
