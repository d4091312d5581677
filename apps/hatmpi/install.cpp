#include <sys/stat.h>

#include "commands.hpp"
#include "flags.hpp"
#include "report/levels_text.hpp"
#include "report/summary.hpp"
#include "support/log.hpp"
#include "workflow/install.hpp"

namespace hatmpi {
namespace {

struct InstallFlags {
  std::string bundle;
  std::string prefix;
  std::string destdir;
  std::string activate;
  std::string required_module;
  LaunchFlags launch;
  bool list = false;
  bool no_activate = false;
  bool require_verified = false;
  bool json = false;
};

// Whether it may become what jobs load.
bool is_acceptable(const InstallFlags& flags, const std::string& name, const Manifest& manifest) {
  const Tuning& tuning = manifest.tuning;
  if (manifest.status() == Status::failed) {
    log_error(fmt::format(
        "{} has failed verification, so it is not installed; emit or tune it again", name));
    return false;
  }
  log_warnings(inactivity_warnings(level_to_show(manifest)));
  if (tuning.status == Status::verified) return true;
  const std::string text = fmt::format(
      "the status of {} is {}, not verified; run 'hatmpi verify' on the cluster{}{}", name,
      name_of(tuning.status), tuning.unsettled.empty() ? "" : ". ", join(tuning.unsettled, " "));
  (flags.require_verified ? log_error : log_warning)(text);
  return !flags.require_verified;
}

// Adds them to the JSON list, and returns them as a table.
std::string list_generations(const Prefix& prefix, Document& list) {
  std::vector<Strings> table{
      {"generation", "state", "path", "installed", "Open MPI", "UCX", "nodes x ranks", "status"}};
  for (const auto& [id, name, active, is_its_mpis_default, is_default, date] :
       prefix.generations()) {
    const std::string path = prefix.home_of(id).string();
    const Manifest manifest = manifest_or_nothing(prefix, id);
    const Tuning& tuning = manifest.tuning;
    const Strings unsafe = faults_of(manifest);
    if (active && !unsafe.empty()) {
      log_warning(
          fmt::format("{} is unsafe, because {}; 'hatmpi install {} --prefix {}' mends that", id,
                      join(unsafe, "; "), shell_quote(path), shell_quote(prefix.path().string())));
    }
    const std::string openmpi = tuning.machine.stack.openmpi.value_or("unknown");
    const std::string ucx = tuning.machine.stack.ucx.value_or("unknown");
    const auto& [nodes, ranks_per_node] = tuning.layout;
    list.push_back({{"id", id},
                    {"name", name},
                    {"active", active},
                    {"default", is_default},
                    {"default_for_its_mpi", is_its_mpis_default},
                    {"path", path},
                    {"status", name_of(manifest.status())},
                    {"level", name_of(tuning.level())},
                    {"unsafe_rules", unsafe},
                    {"date", date},
                    {"openmpi", openmpi},
                    {"ucx", ucx},
                    {"layout", {{"nodes", nodes}, {"ranks_per_node", ranks_per_node}}}});
    table.push_back({id,
                     is_its_mpis_default ? "default"
                     : active            ? "active"
                                         : "kept",
                     path, date, openmpi, ucx,
                     fmt::format("{} x {}", nodes, join_numbers(ranks_per_node, ",")),
                     name_of(manifest.status()) + (unsafe.empty() ? "" : ", unsafe")});
  }
  return format_table(table);
}

// The id of the generation that users can now load, or nothing after a finding.
Text offer(const InstallFlags& flags, const Prefix& prefix, const Launcher& launcher) {
  std::string id = flags.activate;
  if (id.empty()) {
    const Manifest manifest = manifest_to_publish(flags.bundle, flags.required_module);
    if (!is_acceptable(flags, flags.bundle, manifest)) return {};
    id = prefix.publish(manifest);
  }
  prefix.require_generation(id);
  // A generation can have failed where its working copy has not.
  const Manifest published = manifest_or_nothing(prefix, id);
  if ((!flags.activate.empty() || published.status() == Status::failed) &&
      !is_acceptable(flags, id, published))
    return {};
  if (const Text unseen = unseen_generation(prefix, id, launcher)) {
    log_error(*unseen + "; users still have what they had");
    return {};
  }
  // Without a marked default, module tools would pick whichever id sorts last.
  prefix.offer(
      id, !flags.activate.empty() || !flags.no_activate || prefix.active_generations().empty());
  return id;
}

Exit run_install(const InstallFlags& flags) {
  if (flags.bundle.empty() && flags.activate.empty() && !flags.list)
    throw InputError("give a BUNDLE, --activate GENERATION or --list");
  // Every user must be able to read what is published, whatever the administrator's umask.
  ::umask(022);
  const Prefix prefix(
      flags.prefix.empty() ? usual_prefix(current_environment()) : fs::path(flags.prefix),
      flags.destdir);
  Document document{{"generations", Document::array()}, {"prefix", prefix.path().string()}};
  std::string next_step;
  if (!flags.list) {
    const Launcher launcher = flags.launch.launcher();
    const Text id = offer(flags, prefix, launcher);
    if (!id) return Exit::finding;
    if (flags.activate.empty()) document["installed"] = *id;
    if (is_left_unchecked(prefix, launcher)) {
      next_step = fmt::format(
          "Every node must see this prefix. Check that on all of them before users load it: hatmpi "
          "health --prefix {}\n",
          shell_quote(prefix.path().string()));
      document["next_step"] = trim(next_step);
    }
  }
  const Strings problems = prefix.problems();
  log_warnings(problems);
  document["problems"] = problems;
  const std::string table = list_generations(prefix, document["generations"]);
  print_result(flags.json, document, table + next_step);
  return Exit::done;
}

}  // namespace

Action define_install(CLI::App& command) {
  auto flags = std::make_shared<InstallFlags>();
  command.add_option("BUNDLE", flags->bundle, "The bundle to publish");
  command
      .add_option(
          "--prefix", flags->prefix,
          "Where generations live (default: beside the libraries of the Open MPI on the PATH)")
      ->type_name("DIR");
  command.add_option("--destdir", flags->destdir, "Stage the files below this folder")
      ->type_name("DIR");
  command.add_option("--activate", flags->activate, "Make this generation the default")
      ->type_name("GENERATION");
  command.add_flag("--list", flags->list, "Only list the generations")->excludes("--activate");
  command.add_flag("--no-activate", flags->no_activate, "Publish, and keep the present default");
  command
      .add_option("--requires", flags->required_module, "An MPI module that must be loaded first")
      ->type_name("MODULE");
  command.add_flag("--require-verified", flags->require_verified,
                   "Change nothing, and exit with 3, unless the status is verified");
  flags->launch.add_to(command);
  add_json_flag(command, flags->json);
  return [flags] { return run_install(*flags); };
}

}  // namespace hatmpi
