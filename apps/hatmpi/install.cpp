#include <sys/stat.h>

#include <cmath>

#include "bundle/history_file.hpp"
#include "commands.hpp"
#include "flags.hpp"
#include "prefix_text.hpp"
#include "report/levels_text.hpp"
#include "report/summary.hpp"
#include "site/site_folder.hpp"
#include "workflow/rollout.hpp"

namespace hatmpi {
namespace {

struct InstallFlags {
  std::string bundle;
  std::string prefix;
  std::string destdir;
  std::string activate;
  std::string revoke;
  Offer offer;
  LaunchFlags launch;
  bool off = false;
  bool on = false;
  bool list = false;
  bool history = false;
  bool json = false;
};

// Without its sign, 0.1 could mean a tenth or a thousandth.
std::optional<int> parse_share(const std::string& text) {
  const bool has_sign = text.ends_with('%');
  const auto percent =
      parse_number(replace_all(trim(text.substr(0, text.size() - (has_sign ? 1 : 0))), ",", "."));
  if (!percent || *percent < 0.01 || *percent > 100 || (*percent <= 1 && !has_sign))
    return std::nullopt;
  return static_cast<int>(std::lround(*percent * all_jobs / 100));
}

// False when nothing changed for a finding.
bool offer_as_asked(const InstallFlags& flags, const Prefix& prefix, Document& document,
                    Exit& exit) {
  const Launcher launcher = flags.launch.launcher();
  const Offered offered = flags.activate.empty()
                              ? install_bundles(prefix, flags.bundle, flags.offer, launcher)
                              : activate_generation(prefix, flags.activate, flags.offer, launcher);
  if (offered.has_finding) exit = Exit::finding;
  for (const auto& id : offered.generations)
    log_warnings(inactivity_warnings(level_to_show(manifest_or_nothing(prefix, id).densest())));
  if (offered.generations.empty()) return false;
  if (flags.activate.empty())
    document["installed"] =
        is_bundle(flags.bundle) ? Document(offered.generations[0]) : Document(offered.generations);
  if (is_left_unchecked(prefix, launcher)) {
    document["next_step"] = fmt::format(
        "Every node must see this prefix. Check that on all of them before users load it: hatmpi "
        "health --prefix {}",
        shell_quote(prefix.path().string()));
  }
  return true;
}

Exit run_install(const InstallFlags& flags) {
  const bool offers = !flags.bundle.empty() || !flags.activate.empty();
  if (!offers && flags.revoke.empty() && !flags.off && !flags.on && !flags.list && !flags.history)
    throw InputError(
        "give a BUNDLE, --activate GENERATION, --revoke GENERATION, --off, --on, --list or "
        "--history");
  if (flags.offer.share % all_jobs != 0 && !offers)
    throw InputError("--share needs a BUNDLE or --activate");
  if (flags.prefix.empty() && !flags.bundle.empty() && is_site_folder(flags.bundle))
    throw InputError("a site's bundles are for several MPIs, so give the --prefix that they share");
  // Every user must be able to read what is published, whatever the administrator's umask.
  ::umask(022);
  const Prefix prefix(
      flags.prefix.empty() ? usual_prefix(current_environment()) : fs::path(flags.prefix),
      flags.destdir);
  if ((flags.off || flags.on || flags.history) && prefix.generations().empty())
    throw InputError("nothing is installed in {}", prefix.path().string());
  if (flags.history) {
    const std::vector<Event> events = prefix.history();
    print_result(flags.json, {{"history", history_document(events)["changes"]}},
                 history_table(events));
    return Exit::done;
  }
  Document document{{"generations", Document::array()}, {"prefix", prefix.path().string()}};
  Exit exit = Exit::done;
  if (offers && !flags.list && !offer_as_asked(flags, prefix, document, exit)) return exit;
  if (!flags.revoke.empty()) revoke_generation(prefix, flags.revoke);
  if (flags.off || flags.on)
    prefix.change({{.kind = flags.on ? Event::Kind::on : Event::Kind::off}});
  const Strings problems = prefix.problems();
  log_warnings(problems);
  document["problems"] = problems;
  document["off"] = prefix.rollout().off_since().has_value();
  const std::string table = list_generations(prefix, document["generations"]);
  print_result(
      flags.json, document,
      table +
          (document.contains("next_step") ? document["next_step"].get<std::string>() + "\n" : ""));
  return exit;
}

void add_control_flags(CLI::App& command, InstallFlags& flags) {
  const std::array options{
      command
          .add_option("--revoke", flags.revoke,
                      "Take this generation from everyone, also from those who name it")
          ->type_name("GENERATION"),
      command.add_flag("--off", flags.off, "Give nobody a bundle, until --on or --activate"),
      command.add_flag("--on", flags.on, "Undo --off"),
      command.add_flag("--history", flags.history, "Only list every change, with its time")};
  for (size_t i = 0; i < options.size(); ++i) {
    options.at(i)->excludes("BUNDLE", "--activate", "--list");
    for (size_t earlier = 0; earlier < i; ++earlier) options.at(i)->excludes(options.at(earlier));
  }
}

}  // namespace

Action define_install(CLI::App& command) {
  auto flags = std::make_shared<InstallFlags>();
  command.add_option("BUNDLE", flags->bundle, "The bundle to publish, or a site's folder");
  command
      .add_option(
          "--prefix", flags->prefix,
          "Where generations live (default: beside the libraries of the Open MPI on the PATH)")
      ->type_name("DIR");
  command.add_option("--destdir", flags->destdir, "Stage the files below this folder")
      ->type_name("DIR");
  command.add_option("--activate", flags->activate, "Roll forward or back to this generation")
      ->type_name("GENERATION");
  command.add_flag("--list", flags->list, "Only list the generations")->excludes("--activate");
  command.add_flag_callback(
      "--no-activate", [flags] { flags->offer.share = 0; },
      "Publish, and keep the present default");
  add_parsed(command, "--share", flags->offer.share, parse_share, "a share from 0.01% to 100%",
             "Give it to only this share of the jobs, which 'hatmpi impact' then compares")
      ->type_name("PERCENT")
      ->excludes("--no-activate");
  add_control_flags(command, *flags);
  command
      .add_option("--requires", flags->offer.required_module,
                  "An MPI module that must be loaded first")
      ->type_name("MODULE");
  command.add_flag("--require-verified", flags->offer.must_be_verified,
                   "Change nothing, and exit with 3, unless the status is verified");
  flags->launch.add_to(command);
  add_json_flag(command, flags->json);
  return [flags] { return run_install(*flags); };
}

}  // namespace hatmpi
