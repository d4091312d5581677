#include "commands.hpp"
#include "dataset/dataset_file.hpp"
#include "dataset/journal.hpp"
#include "flags.hpp"
#include "import/log_import.hpp"
#include "machine/machine_file.hpp"

namespace hatmpi {
namespace {

struct ImportFlags {
  Strings logs;
  std::string out;
  std::string machine;
  ImportOptions options;
  bool json = false;
};

Exit run_import(const ImportFlags& flags) {
  const fs::path own_machine = fs::path(flags.out) / machine_file;
  if (flags.machine.empty() && !fs::exists(own_machine)) {
    throw InputError("a new dataset needs --machine FILE, which 'hatmpi probe' writes");
  }
  const Machine machine =
      load_machine(flags.machine.empty() ? own_machine : fs::path(flags.machine));
  Strings warnings;
  ImportedRows rows =
      import_logs(read_logs(flags.logs, warnings), flags.options, machine, warnings);

  // Only now, with all input accepted, is the dataset touched.
  Journal journal(flags.out, machine);
  const size_t repeated = drop_rows_already_in(journal.dataset(), rows);
  log_warnings(warnings);
  if (!rows.protocols.empty()) journal.record(rows.protocols);
  journal.record(rows.measurements);
  const auto inferred =
      std::count_if(rows.protocols.begin(), rows.protocols.end(),
                    [](const auto& row) { return row.origin == Origin::inferred; });
  const auto logged = std::ssize(rows.protocols) - inferred;
  print_result(
      flags.json,
      {{"dataset", flags.out},
       {"runs", rows.runs},
       {"measurements", rows.measurements.size()},
       {"thresholds", logged},
       {"inferred", inferred},
       {"already_present", repeated},
       {"warnings", warnings}},
      fmt::format(
          "{}: added {} collective and {} point-to-point rows from {} runs{}{}\n", flags.out,
          rows.measurements.size(), logged, rows.runs,
          inferred > 0 ? fmt::format(", and inferred {} for eager and rendezvous", inferred) : "",
          repeated > 0 ? fmt::format("; {} were there already", repeated) : ""));
  return Exit::done;
}

}  // namespace

Action define_import(CLI::App& command) {
  auto flags = std::make_shared<ImportFlags>();
  ImportOptions& options = flags->options;
  command.add_option("logs", flags->logs, "OSU or IMB logs, or ompi-collectives-tuning's output")
      ->type_name("LOG_OR_DIR")
      ->required();
  command.add_option("--out", flags->out, "The dataset to create or add to")
      ->type_name("DATASET")
      ->required();
  command.add_option("--machine", flags->machine, "The machine that the logs are from")
      ->type_name("FILE");
  add_count(command, "--ranks", options.ranks, 1, max_ranks, "How many ranks ran");
  add_count(command, "--nodes", options.nodes, 1, max_ranks, "On how many nodes");
  add_count(command, "--ranks-per-node", options.ranks_per_node, 1, max_ranks,
            "How many ranks filled a node");
  command
      .add_option("--algorithm", options.algorithm,
                  "The forced algorithm's name or id, or 'default'")
      ->type_name("NAME");
  add_size(command, "--segment-bytes", options.segment_bytes, "Its segment size (default: 0)");
  command
      .add_option("--threshold", options.threshold,
                  "UCX_RNDV_THRESH in the run: default, inf (eager), 0 (rendezvous) or a size")
      ->type_name("VALUE");
  add_parsed(command, "--path", options.path, from_name<Path>, "intra or inter",
             "Whether point-to-point ranks shared a node")
      ->type_name("intra|inter");
  command
      .add_option("--benchmark", options.benchmark,
                  "What a table without a title times, such as osu_bw")
      ->type_name("NAME");
  add_count(command, "--run", options.run, 1, 1'000'000, "Take only the Nth table of each log");
  add_json_flag(command, flags->json);
  return [flags] { return run_import(*flags); };
}

}  // namespace hatmpi
