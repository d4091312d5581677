#include "workflow/health.hpp"
#include "commands.hpp"
#include "health/health_text.hpp"
#include "machine/facts.hpp"
#include "site_flags.hpp"
#include "workflow/install.hpp"

namespace hatmpi {
namespace {

struct HealthFlags {
  WantedLayout layout;
  SiteFlags site;
  std::string out;
  std::string prefix;
  Strings from;
  bool all_pairs = false;
  bool json = false;
};

// The active generations of the prefix, or else the bundle that is loaded.
std::vector<Manifest> bundles_to_look_for(const std::string& prefix_path) {
  if (prefix_path.empty()) {
    const Text loaded = variable(current_environment(), "HATMPI_BUNDLE");
    return loaded && is_bundle(*loaded) ? std::vector{load_manifest(*loaded)}
                                        : std::vector<Manifest>{};
  }
  const Prefix prefix(prefix_path, {});
  std::vector<Manifest> bundles;
  for (const auto& generation : prefix.active_generations())
    bundles.push_back(prefix.manifest_of(generation.id));
  if (bundles.empty()) throw InputError("nothing is installed in {}", prefix_path);
  return bundles;
}

Exit run_on_saved(const HealthFlags& flags) {
  const SavedMachine saved = read_saved_machine(flags.from);
  log_warnings(saved.warnings);
  if (!has_facts(saved.machine))
    throw InputError("{}: no output of a tool that hatmpi reads was found", join(flags.from, ", "));
  for (const auto& file : saved.unrecognised) log_warning(file + ": nothing in it was recognised");
  const Health health = check_saved(saved);
  print_result(flags.json, health_document(health, {}),
               health.findings.empty() ? "These files show no misconfiguration.\n"
                                       : findings_text(health.findings));
  return health.findings.empty() ? Exit::done : Exit::finding;
}

Exit run_health(HealthFlags flags) {
  if (!flags.from.empty()) return run_on_saved(flags);
  const std::vector<Manifest> bundles = bundles_to_look_for(flags.prefix);
  if (flags.site.submit) return flags.site.submit_job(flags.layout, flags.json);
  flags.site.options.only_reports = true;
  const Site site = flags.site.open(flags.layout.nodes);
  const Allocation& allocation = site.launcher.allocation;
  const Layout layout = resolve_layout(flags.layout, natural_layout(allocation, site.cores.count));
  std::optional<Journal> journal;
  if (!flags.out.empty()) journal.emplace(flags.out, site.machine);
  const auto [health, binding] =
      check_site(site, {layout.nodes, layout.densest(), flags.all_pairs, true});
  if (journal) record_run(site, health.figures(), *journal);
  Document document = health_document(health, allocation);
  document["binding"] = binding.cpus;
  std::string text = health_text(health, allocation) + binding.text();
  const Text unseen = unseen_rules(bundles, site.launcher, layout.nodes);
  if (unseen) document["findings"].push_back(*unseen);
  if (!bundles.empty()) text += unseen.value_or("Every node reads the same rules") + ".\n";
  print_result(flags.json, document, text);
  if (health.has_finding() || !health.findings.empty() || unseen) return Exit::finding;
  return health.untested.empty() ? Exit::done : Exit::failed;
}

}  // namespace

Action define_health(CLI::App& command) {
  auto flags = std::make_shared<HealthFlags>();
  add_layout_flags(command, flags->layout);
  flags->site.add_to(command);
  command.add_flag("--all-pairs", flags->all_pairs,
                   "Time every pair of nodes, which takes as many rounds as there are nodes");
  command.add_option("--out", flags->out, "Keep each node's figures here, for report and check")
      ->type_name("DATASET");
  command
      .add_option(
          "--prefix", flags->prefix,
          "Also check that every node sees what is installed here (default: the loaded bundle)")
      ->type_name("DIR");
  command
      .add_option("--from", flags->from,
                  "Look for misconfigurations in saved tool output, and launch nothing")
      ->type_name("FILE_OR_DIR")
      ->excludes("--submit", "--hostfile", "--nodes", "--ranks-per-node", "--all-pairs", "--out",
                 "--prefix");
  add_json_flag(command, flags->json);
  return [flags] { return run_health(*flags); };
}

}  // namespace hatmpi
