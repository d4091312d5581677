#include "evaluate/evaluate.hpp"

#include "commands.hpp"
#include "dataset/dataset_file.hpp"
#include "flags.hpp"

namespace hatmpi {
namespace {

struct EvaluateFlags {
  Strings datasets;
  Strings evidence;
  std::string model;
  EvaluationOptions options;
  bool json = false;
};

Exit run_evaluate(const EvaluateFlags& flags) {
  const std::vector<Dataset> datasets = load_datasets(flags.datasets);
  const Model model = flags.model.empty() ? Model{} : load_named_model(flags.model);
  const Dataset evidence =
      flags.evidence.empty() ? Dataset{} : merge(load_datasets(flags.evidence));
  EvaluationOptions options = flags.options;
  if (options.collectives.empty()) options.collectives = main_collectives();
  if (!flags.model.empty()) options.model = &model;
  if (!flags.evidence.empty()) options.evidence = &evidence;
  Document evaluation = evaluate_collectives(datasets, options);
  if (const Document thresholds = evaluate_thresholds(datasets, options); !thresholds.is_null())
    evaluation["thresholds"] = thresholds;
  const std::string text = evaluation_text(evaluation);
  if (text.empty()) {
    throw InputError(
        "nothing to score: that takes cells with two algorithms on several nodes (or --one-node), "
        "or two threshold sweeps (or one and --model)");
  }
  print_result(flags.json, evaluation, text);
  return Exit::done;
}

}  // namespace

Action define_evaluate(CLI::App& command) {
  auto flags = std::make_shared<EvaluateFlags>();
  command.add_option("DATASET", flags->datasets, "Dataset folders to score on")->required();
  command
      .add_option("--model", flags->model, "Score this model, not one trained without each site")
      ->type_name("MODEL");
  command
      .add_option("--data", flags->evidence,
                  "Let the rules use these measurements, as emit --data does")
      ->type_name("DATASET");
  add_collectives_flag(command, flags->options.collectives, "Which to score (default: all)");
  command.add_flag("--one-node", flags->options.one_node,
                   "Score the cells within one node, not those between nodes");
  add_one_of(command, "--level", flags->options.level,
             "The level whose rules to score (default: fast)");
  add_count(command, "--seed", flags->options.seed, 0, std::numeric_limits<int>::max(),
            "The training seed");
  add_json_flag(command, flags->json);
  return [flags] { return run_evaluate(*flags); };
}

}  // namespace hatmpi
