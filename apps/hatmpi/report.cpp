#include "report/report.hpp"

#include "bundle/evidence_files.hpp"
#include "bundle/settings.hpp"
#include "commands.hpp"
#include "dataset/dataset_file.hpp"
#include "tuning_flags.hpp"

namespace hatmpi {
namespace {

struct ReportFlags {
  std::string source;
  std::string out;
  bool json = false;
};

std::string report_of(const fs::path& source) {
  const Model model = load_named_model({});
  if (fs::exists(source / manifest_file)) {
    const Manifest manifest = load_manifest(source);
    return html_report(manifest.tuning, read_evidence(manifest.evidence, manifest.tuning.machine),
                       model);
  }
  const Dataset dataset = load_dataset(source);
  return html_report(usual_tuning(model, dataset), dataset, model);
}

}  // namespace

Action define_report(CLI::App& command) {
  auto flags = std::make_shared<ReportFlags>();
  command
      .add_option("BUNDLE_OR_DATASET", flags->source, "A dataset shows what emit would make of it")
      ->required();
  command.add_option("--out", flags->out, "The HTML file to write")->required()->type_name("FILE");
  add_json_flag(command, flags->json);
  return [flags] {
    replace_file(flags->out, report_of(flags->source));
    print_result(flags->json, {{"report", flags->out}}, "Wrote " + flags->out + "\n");
    return Exit::done;
  };
}

}  // namespace hatmpi
