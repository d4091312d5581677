#include "report/report.hpp"

#include "bundle/evidence_files.hpp"
#include "commands.hpp"
#include "site/site_folder.hpp"
#include "tuning_flags.hpp"
#include "workflow/stored_run.hpp"

namespace hatmpi {
namespace {

struct ReportFlags {
  std::string source;
  std::string out;
  std::string baseline;
  bool json = false;
};

std::string report_of(const ReportFlags& flags) {
  const Model model = load_named_model({});
  if (is_site_folder(flags.source)) {
    if (!flags.baseline.empty())
      throw InputError("--baseline is for one bundle, and {} holds several", flags.source);
    return html_site_report(flags.source, model);
  }
  const auto manifest =
      is_bundle(flags.source) ? std::optional(load_manifest(flags.source).densest()) : std::nullopt;
  const Dataset dataset = manifest ? carried_by(*manifest) : load_run_of(flags.source);
  const auto earlier =
      flags.baseline.empty() ? std::nullopt : std::optional(load_run_of(flags.baseline));
  return html_report(manifest ? *manifest : usual_manifest(model, dataset), dataset, model,
                     earlier ? &*earlier : nullptr);
}

}  // namespace

Action define_report(CLI::App& command) {
  auto flags = std::make_shared<ReportFlags>();
  command
      .add_option("BUNDLE_OR_DATASET", flags->source,
                  "Or a site's folder. A dataset shows what emit would make of it")
      ->required();
  command.add_option("--out", flags->out, "The HTML file to write")->required()->type_name("FILE");
  command.add_option("--baseline", flags->baseline, "Also draw this earlier run")
      ->type_name("DATASET_OR_BUNDLE");
  add_json_flag(command, flags->json);
  return [flags] {
    replace_file(flags->out, report_of(*flags));
    print_result(flags->json, {{"report", flags->out}}, "Wrote " + flags->out + "\n");
    return Exit::done;
  };
}

}  // namespace hatmpi
