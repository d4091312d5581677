#include "report/status.hpp"

#include "bundle/install.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

std::string why_nothing(const Environment& environment) {
  if (const std::string disabled = variable(environment, "HATMPI_DISABLE").value_or("");
      !disabled.empty() && disabled != "0")
    return "HATMPI_DISABLE is set.";
  return "No bundle was loaded in this shell.";
}

// These only carry the others to remote nodes.
bool is_a_setting(const std::string& name) {
  return !name.starts_with("HATMPI_") && !name.ends_with("_launch_agent") &&
         !name.ends_with("_include_envars");
}

void add_variables(const Environment& environment, Document& status) {
  const std::string loaded = variable(environment, "HATMPI_VALUES").value_or("");
  for (const auto& name : split(variable(environment, "HATMPI_VARIABLES").value_or(""))) {
    if (!is_a_setting(name)) continue;
    const Text value = variable(environment, name);
    if (value && has_text(loaded, fmt::format(";{}={};", name, *value)))
      status["variables"][name] = *value;
    else
      status["notes"].push_back(
          fmt::format("You have {} {} since loading.", value ? "changed" : "unset", name));
    if (value && name.ends_with("_filename") && !fs::exists(*value))
      status["notes"].push_back(fmt::format("The rules file {} cannot be read here.", *value));
  }
}

void add_history(const fs::path& generation, Document& status) {
  const std::string id = generation.filename().string();
  status["generation"] = id;
  const Prefix prefix(generation.parent_path().parent_path(), {});
  const std::vector<Event> events = prefix.history();
  for (const Event& event : events) {
    if (event.generation == id &&
        (event.kind == Event::Kind::activated || event.kind == Event::Kind::shared))
      status["since"] = utc_text(event.time);
  }
  const Rollout now = prefix.rollout_after(events);
  if (now.revoked().contains(id))
    status["notes"].push_back("The site has revoked this generation since; load hatmpi again.");
  if (now.off_since())
    status["notes"].push_back("The site has turned hatmpi off; load it again to follow that.");
}

}  // namespace

Document status_document(const Environment& environment) {
  const Text bundle = variable(environment, "HATMPI_BUNDLE");
  Document status{
      {"loaded", bundle.has_value()},
      {"why", variable(environment, "HATMPI_WHY").value_or(bundle ? "" : why_nothing(environment))},
      {"variables", Document::object()},
      {"notes", Document::array()}};
  if (const Text job = variable(environment, "SLURM_JOB_ID")) status["job"] = *job;
  if (!bundle) return status;
  const std::string level = variable(environment, "HATMPI_LOADED_LEVEL").value_or("unknown");
  status.update({{"bundle", *bundle}, {"level", level}});
  add_variables(environment, status);
  try {
    status["status"] = name_of(load_manifest(*bundle).status());
    if (is_published(*bundle)) add_history(*bundle, status);
  } catch (const InputError& error) {
    status["notes"].push_back(error.what());
  }
  return status;
}

std::string status_lines(const Document& status) {
  Strings lines{"No settings are in force."};
  if (status["loaded"]) {
    lines = {fmt::format(
        "The {} level of {} is loaded, and its status is {}.", status.value("level", ""),
        status.value("generation", status.value("bundle", "")), status.value("status", "unknown"))};
    if (status.contains("since"))
      lines.push_back(fmt::format("The site has offered it since {}.", status.value("since", "")));
    if (status["variables"].empty()) lines.emplace_back("It changes nothing for this job.");
  }
  append(lines, split(replace_all(status["why"], ". ", ".\n"), "\n"));
  append(lines, status["notes"].get<Strings>());
  for (const auto& entry : status["variables"].items())
    lines.push_back(entry.key() + "=" + entry.value().get<std::string>());
  if (!status["variables"].empty())
    lines.emplace_back("To run without these, export HATMPI_DISABLE=1 before loading.");
  return "hatmpi: " + join(lines, "\nhatmpi: ") + "\n";
}

}  // namespace hatmpi
