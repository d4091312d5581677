#include <sys/stat.h>

#include "commands.hpp"
#include "decide/changes.hpp"
#include "flags.hpp"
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
  bool list = false;
  bool no_activate = false;
  bool require_verified = false;
  bool json = false;
};

// Whether it may become what jobs load.
bool is_acceptable(const InstallFlags& flags, const std::string& name, const Tuning& tuning) {
  log_warnings(inactivity_warnings(tuning));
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
    const Tuning tuning = tuning_or_nothing(prefix, id);
    const Strings unsafe = unsafe_rules(tuning);
    for (const auto& rule : active ? unsafe : Strings{})
      log_warning(fmt::format("{} is unsafe, because {}; emit or tune it again", id, rule));
    const std::string openmpi = tuning.machine.stack.openmpi.value_or("unknown");
    const std::string ucx = tuning.machine.stack.ucx.value_or("unknown");
    const auto& [nodes, ranks_per_node] = tuning.layout;
    list.push_back({{"id", id},
                    {"name", name},
                    {"active", active},
                    {"default", is_default},
                    {"default_for_its_mpi", is_its_mpis_default},
                    {"path", path},
                    {"status", name_of(tuning.status)},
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
                     name_of(tuning.status) + (unsafe.empty() ? "" : ", unsafe")});
  }
  return format_table(table);
}

Exit run_install(const InstallFlags& flags) {
  if (flags.bundle.empty() && flags.activate.empty() && !flags.list)
    throw InputError("give a BUNDLE, --activate GENERATION or --list");
  // Every user must be able to read what is published, whatever the administrator's umask.
  ::umask(022);
  const Prefix prefix(flags.prefix, flags.destdir);
  if (!flags.list) {
    const bool publishes = flags.activate.empty();
    if (!publishes) prefix.require_generation(flags.activate);
    if (!is_acceptable(flags, publishes ? flags.bundle : flags.activate,
                       publishes ? load_manifest(flags.bundle).tuning
                                 : tuning_or_nothing(prefix, flags.activate)))
      return Exit::finding;
  }
  Document document{{"generations", Document::array()}};
  if (!flags.activate.empty())
    prefix.activate(flags.activate);
  else if (!flags.list)
    document["installed"] =
        publish_bundle(flags.bundle, prefix, flags.required_module, !flags.no_activate);
  const std::string table = list_generations(prefix, document["generations"]);
  print_result(flags.json, document, table);
  return Exit::done;
}

}  // namespace

Action define_install(CLI::App& command) {
  auto flags = std::make_shared<InstallFlags>();
  command.add_option("BUNDLE", flags->bundle, "The bundle to publish");
  command.add_option("--prefix", flags->prefix, "Where generations live, as every node sees it")
      ->required()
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
  add_json_flag(command, flags->json);
  return [flags] { return run_install(*flags); };
}

}  // namespace hatmpi
