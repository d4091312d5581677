#include "commands.hpp"
#include "dataset/anonymous.hpp"
#include "dataset/dataset_file.hpp"
#include "dataset/verdicts_file.hpp"
#include "flags.hpp"
#include "machine/machine_file.hpp"
#include "support/archive.hpp"

namespace hatmpi {
namespace {

struct ExportFlags {
  std::string dataset;
  std::string out;
  bool json = false;
};

Exit run_export(const ExportFlags& flags) {
  if (!lower(flags.out).ends_with(".tar.gz") && !lower(flags.out).ends_with(".tgz"))
    throw InputError("--out is {}; its name must end in .tar.gz", cite(flags.out));
  const Dataset shared =
      anonymous(load_dataset(flags.dataset), variable(current_environment(), "USER").value_or(""));
  if (shared.measurements.empty() && shared.protocols.empty())
    throw InputError("{} has no timings to share", flags.dataset);
  FileSet files = dataset_files(shared);
  if (!shared.withdrawals.empty()) files[verdicts_file] = verdicts_text(shared.withdrawals);
  write_archive(flags.out, files);
  const Document machine = machine_document(shared.machine);
  print_result(flags.json,
               {{"archive", flags.out},
                {"measurements", shared.measurements.size()},
                {"thresholds", shared.protocols.size()},
                {"verdicts", shared.withdrawals.size()},
                {"machine", machine}},
               fmt::format("{} holds {} collective and {} threshold rows, and this description of "
                           "the machine:\n\n{}\nNothing was sent anywhere.\n",
                           flags.out, shared.measurements.size(), shared.protocols.size(),
                           to_yaml(machine)));
  return Exit::done;
}

}  // namespace

Action define_export(CLI::App& command) {
  auto flags = std::make_shared<ExportFlags>();
  command.add_option("DATASET", flags->dataset, "The dataset to share")->required();
  command.add_option("--out", flags->out, "The archive to write")
      ->required()
      ->type_name("FILE.tar.gz");
  add_json_flag(command, flags->json);
  return [flags] { return run_export(*flags); };
}

}  // namespace hatmpi
