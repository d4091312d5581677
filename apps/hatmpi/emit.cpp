#include "commands.hpp"
#include "request_words.hpp"
#include "tuning_flags.hpp"
#include "workflow/site_emit.hpp"

namespace hatmpi {
namespace {

struct EmitFlags {
  EmitRequest request;
  std::string model;
  Text site_file;
  bool json = false;
};

Exit run_emit(const EmitFlags& flags) {
  const Model model = load_named_model(flags.model);
  if (flags.site_file) {
    const auto rows = emit_site(model, *flags.site_file, flags.request, LaunchFlags().launcher());
    print_result(flags.json, bundle_table_document(rows),
                 bundle_table(rows) +
                     "Predicted gains have not been shown. 'hatmpi tune --site' measures them.\n");
    return Exit::done;
  }
  print_bundle(emit(model, flags.request, LaunchFlags().launcher()), model, flags.json);
  return Exit::done;
}

}  // namespace

Action define_emit(CLI::App& command) {
  auto flags = std::make_shared<EmitFlags>();
  add_bundle_flags(command, flags->request.bundle);
  command.add_option("--machine", flags->request.machine, "Predict for this machine file")
      ->type_name("FILE");
  command.add_option("--data", flags->request.datasets, "Use these measurements")
      ->type_name("DATASET")
      ->excludes("--machine");
  add_tuning_flags(command, flags->request.tuning, flags->model);
  add_site_file_flag(command, flags->site_file);
  add_json_flag(command, flags->json);
  return [flags, &command] {
    flags->request.bundle.request = stored_request(command);
    return run_emit(*flags);
  };
}

}  // namespace hatmpi
