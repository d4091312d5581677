#include "tuning_flags.hpp"

#include "decide/levels.hpp"
#include "report/advice.hpp"
#include "report/levels_text.hpp"
#include "report/summary.hpp"
#include "request_words.hpp"
#include "support/log.hpp"
#include "workflow/stage.hpp"

namespace hatmpi {
namespace {

Text version_text(const std::string& text) {
  return parse_version(text) ? Text(text) : std::nullopt;
}

}  // namespace

void add_layout_flags(CLI::App& command, WantedLayout& layout) {
  add_count(command, "--nodes", layout.nodes, 1, 1'000'000,
            "Nodes in the largest job (default: the allocation, the dataset or this node)");
  add_parsed(command, "--ranks-per-node", layout.ranks_per_node, parse_densities,
             expected_densities,
             "One layout, or several that each get their own rules (default: one rank per core)")
      ->type_name("N[,N]");
}

void add_tuning_flags(CLI::App& command, TuningRequest& request, std::string& model) {
  TuningOptions& options = request.options;
  add_layout_flags(command, request.layout);
  stored(command.add_option("--model", model, "A model folder (default: the bundled model)"))
      ->type_name("MODEL");
  stored(command.add_option_function<Strings>(
             "--workload", [&request](const Strings& files) { request.add_workloads(files); },
             "Tune for the applications in these profiles or traces, and lose on none"))
      ->take_all()
      ->type_name("FILE");
  Strings tunable;
  for (const auto collective : tunable_collectives()) tunable.push_back(name_of(collective));
  for (const auto& name : names_of<Traffic>()) {
    if (is_nonblocking_collective(from_name<Traffic>(name).value())) tunable.push_back(name);
  }
  stored(add_collectives_flag(command, options.collectives,
                              "Any of " + join(tunable, ", ") + "; or all",
                              &options.settings.nonblocking));
  stored(command.add_flag_callback(
      "--no-threshold", [&options] { options.thresholds.enabled = false; },
      "Leave UCX's thresholds alone"));
  stored(command.add_flag_callback(
      "--no-settings", [&options] { options.settings.enabled = false; },
      "Leave all launch-time settings but the threshold alone"));
  add_one_of(command, "--level", options.rules.level,
             "The level that loads by default (default: safe)");
  command.add_flag_callback(
      "--assume-commutative", [&options] { options.rules.granted.insert(Assumption::commutative); },
      "Let the safe level too assume that user-defined reductions commute, on datatypes "
      "with lower bound 0");
  stored(add_size(
             command, "--min-threshold", options.thresholds.floor,
             "The lowest threshold to set at either level (default: 256K when safe, 8K when fast)"))
      ->each([&options](const std::string& text) {
        options.rules.granted.merge(
            granted_by_floor(parse_bytes(text).value_or(max_message_bytes)));
      });
  stored(add_size(command, "--max-threshold", options.thresholds.cap,
                  "The highest threshold to set (default: from memory per rank, 256K to 1M)"));
  stored(command.add_flag("--gpu-thresholds", options.thresholds.on_gpu_nodes,
                          "Also set thresholds that apply to the buffers of GPUs"));
}

void add_bundle_flags(CLI::App& command, BundleOptions& bundle) {
  command.add_option("--out", bundle.out, "The bundle folder to write")
      ->required()
      ->type_name("BUNDLE");
  command.add_option("--name", bundle.name, "The module's name (default: the machine's)");
  command
      .add_option("--requires", bundle.required_module, "An MPI module that must be loaded first")
      ->type_name("MODULE");
  add_one_of(command, "--trust", bundle.trust, "Which predictions to write (default: confident)");
  add_parsed(command, "--openmpi", bundle.openmpi, version_text, "a version such as 5.0.7",
             "The Open MPI to write for")
      ->type_name("VERSION");
  add_parsed(command, "--ucx", bundle.ucx, version_text, "a version such as 1.17.0",
             "The UCX to write for")
      ->type_name("VERSION");
}

void add_site_file_flag(CLI::App& command, Text& file) {
  auto* site =
      command
          .add_option("--site", file,
                      "Make a bundle for each partition and MPI in this file, in the folder --out")
          ->type_name("FILE");
  for (const auto& flag : split("--machine --data --nodes --ranks-per-node --measure-nodes --name "
                                "--requires --openmpi --ucx "
                                "--partition --nodelist --hostfile --dataset --keep-if-as-good "
                                "--baseline --runs --metric --worker")) {
    if (CLI::Option* other = command.get_option_no_throw(flag)) site->excludes(other);
  }
}

void print_bundle(const Manifest& manifest, const Model& model, bool json, const RunOutcome& run) {
  const Manifest shown = manifest.densest();
  const Tuning& tuning = level_to_show(shown);
  log_warnings(inactivity_warnings(tuning));
  Document document = manifest_document(manifest);
  document["cautions"] = cautions(tuning);
  Advice advice = advise(manifest, [&](const Layout& layout) {
    return seconds_to_tune(model, tuning.machine, layout);
  });
  if (!run.going_on.empty()) advice.next_step = trim(run.going_on);
  document.update({{"verdict", advice.verdict}, {"next_step", advice.next_step}});
  document.update(run.results);
  print_result(
      json, document,
      fmt::format("{}\n\n{}{}{}\nStatus: {}. {}\n", trim(advice.verdict + "\n" + advice.next_step),
                  summary_text(tuning), run.verification.empty() ? "" : "\n" + run.verification,
                  levels_text(shown) + layouts_text(manifest), name_of(manifest.status()),
                  usage_text(manifest)));
}

}  // namespace hatmpi
