#include "commands.hpp"
#include "health/health_text.hpp"
#include "site_flags.hpp"

namespace hatmpi {
namespace {

struct HealthFlags {
  WantedLayout layout;
  SiteFlags site;
  std::string out;
  bool all_pairs = false;
  bool json = false;
};

Exit run_health(HealthFlags flags) {
  if (flags.site.submit) return flags.site.submit_job(flags.layout, flags.json);
  flags.site.options.allow_odd_nodes = true;
  const Site site = flags.site.open(flags.layout.nodes);
  const Allocation& allocation = site.launcher.allocation;
  const Layout layout = resolve_layout(flags.layout, natural_layout(allocation, site.cores.count));
  std::optional<Journal> journal;
  if (!flags.out.empty()) journal.emplace(flags.out, site.machine);
  const Health health = check_health(
      site, {layout.nodes, layout.densest(), flags.all_pairs, flags.site.options.force});
  if (journal) record_run(site, health.figures(), *journal);
  print_result(flags.json, health_document(health, allocation), health_text(health, allocation));
  if (health.has_finding()) return Exit::finding;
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
  add_json_flag(command, flags->json);
  return [flags] { return run_health(*flags); };
}

}  // namespace hatmpi
