#include "bundle/bundle.hpp"
#include "commands.hpp"
#include "report/summary.hpp"
#include "site_flags.hpp"
#include "support/log.hpp"
#include "verify/application.hpp"
#include "workflow/keep_verdict.hpp"

namespace hatmpi {
namespace {

struct VerifyFlags {
  std::string bundle;
  Strings application = trailing_command();
  LayoutFlags layout;
  SiteFlags site;
  VerifyOptions options;
  bool strict = false;
  bool json = false;
};

Exit verify_application(const VerifyFlags& flags, const Site& site, const Manifest& manifest,
                        const Layout& layout) {
  const Comparison result =
      compare_application(application_command(site, layout, flags.application),
                          manifest.home / "env.sh", flags.options.pairs, site.deadline);
  const bool loses = shows_application_loss(result);
  const char* meaning = loses              ? "a significant loss"
                        : result.low() > 1 ? "a gain"
                                           : "no significant difference";
  print_result(flags.json,
               {{"passed", !loses},
                {"speedup", round_to_digits(result.speedup(), 4)},
                {"low", round_to_digits(result.low(), 4)},
                {"high", round_to_digits(result.high(), 4)}},
               fmt::format("Speed-up {:.3f}x, 95% confidence interval {:.3f} to {:.3f}: {}.\n",
                           result.speedup(), result.low(), result.high(), meaning));
  return loses || (flags.strict && result.low() <= 1) ? Exit::finding : Exit::done;
}

Exit report_verdict(const VerifyFlags& flags, const KeptVerdict& kept) {
  const Verdict& verdict = kept.verdict;
  std::string text = verdict.text();
  if (verdict.passes()) text += status_text(verdict.status(), verdict.unsettled());
  if (!verdict.broken.empty()) {
    text += kept.withdrawn ? "That was withdrawn from the bundle. Verify it again.\n"
                           : "The bundle was not changed. Do not use it; emit or tune it again.\n";
  }
  Document document = verdict.document();
  document["withdrawn"] = kept.withdrawn;
  print_result(flags.json, document, text);
  const bool good_enough = flags.strict ? verdict.status() == Status::verified : verdict.passes();
  return good_enough ? Exit::done : Exit::finding;
}

Exit run_verify(const VerifyFlags& flags) {
  const Manifest manifest = load_manifest(flags.bundle);
  if (!fs::exists(manifest.home) || !fs::equivalent(manifest.home, flags.bundle)) {
    throw InputError(
        "{} was written for {}, and points there; 'hatmpi install' gives it a new place",
        flags.bundle, manifest.home.string());
  }
  if (const Strings edited = edited_files(manifest, flags.bundle); !edited.empty())
    log_warning("edited by hand: " + join(edited, ", "));
  if (flags.site.submit) {
    const Layout layout = flags.layout.resolve(manifest.tuning.layout);
    return flags.site.submit_job({layout.nodes, layout.ranks_per_node}, flags.json);
  }
  const Site site = flags.site.open(flags.layout.nodes);
  VerifyOptions options = flags.options;
  Layout within{std::min(natural_layout(site).nodes, manifest.tuning.layout.nodes),
                manifest.tuning.layout.ranks_per_node};
  std::erase_if(within.ranks_per_node,
                [&](int per_node) { return per_node > site.cores_per_node; });
  if (within.ranks_per_node.empty() || within.ranks() < 2)
    within.ranks_per_node = natural_layout(site).ranks_per_node;
  options.layout = flags.layout.resolve(within);
  if (!flags.application.empty()) return verify_application(flags, site, manifest, options.layout);
  require_runnable(site, options.layout);
  if (options.layout.ranks() < manifest.tuning.layout.ranks()) {
    log_warning(fmt::format("rules for more than {} ranks cannot be verified here",
                            options.layout.ranks()));
  }
  options.allow_tcp_fallback = flags.site.force;
  return report_verdict(flags, verify_and_keep_verdict(site, manifest, options));
}

}  // namespace

Action define_verify(CLI::App& command) {
  auto flags = std::make_shared<VerifyFlags>();
  command.add_option("BUNDLE", flags->bundle, "The bundle folder")->required();
  command.footer("After --, give a program or a whole mpirun command to time that instead.");
  flags->layout.add_to(command);
  flags->site.add_to(command);
  add_size(command, "--max-bytes", flags->options.plan.max_bytes,
           "About the largest message (default: 4M)");
  add_size(command, "--max-memory", flags->options.plan.max_memory,
           "Buffers per node (default: a quarter of its memory)");
  add_count(command, "--pairs", flags->options.pairs, 2, 1000,
            "Launches with the bundle, and as many without (default: 4)");
  command.add_flag("--strict", flags->strict, "Also exit with 3 when the result is inconclusive");
  add_json_flag(command, flags->json);
  return [flags] { return run_verify(*flags); };
}

}  // namespace hatmpi
