#include "commands.hpp"
#include "dataset/dataset_file.hpp"
#include "evaluate/threshold_trials.hpp"
#include "flags.hpp"
#include "model/model_file.hpp"
#include "support/terminal.hpp"

namespace hatmpi {
namespace {

struct TrainFlags {
  Strings datasets;
  std::string out;
  std::string base;
  int seed = 0;
  bool json = false;
};

Exit run_train(const TrainFlags& flags) {
  const std::vector<Dataset> datasets = load_datasets(flags.datasets);
  std::vector<const Dataset*> pointers;
  for (const auto& dataset : datasets) pointers.push_back(&dataset);
  if (std::none_of(datasets.begin(), datasets.end(), can_teach)) {
    throw InputError(
        "nothing to learn from: no cell has two algorithms, and no size has both protocols");
  }
  Model model = train_model(pointers, flags.base.empty() ? Model{} : load_named_model(flags.base),
                            flags.seed);
  validate_thresholds(model, datasets);
  save_model(model, flags.out);
  std::vector<Strings> table{{"trained on", "site", "rows", "simulated"}};
  for (const auto& record : model.trained_on) {
    table.push_back({record.name, record.site, std::to_string(record.rows),
                     std::to_string(record.simulated_rows)});
  }
  print_result(flags.json, {{"model", flags.out}, {"trained_on", training_document(model)}},
               format_table(table));
  return Exit::done;
}

}  // namespace

Action define_train(CLI::App& command) {
  auto flags = std::make_shared<TrainFlags>();
  command.add_option("DATASET", flags->datasets, "Dataset folders")->required();
  command.add_option("--out", flags->out, "The model folder to write")
      ->required()
      ->type_name("MODEL");
  command
      .add_option("--base", flags->base, "Add to this model; 'bundled' names the one that ships")
      ->type_name("MODEL");
  add_count(command, "--seed", flags->seed, 0, std::numeric_limits<int>::max(),
            "Equal input and seed give an equal model");
  add_json_flag(command, flags->json);
  return [flags] { return run_train(*flags); };
}

}  // namespace hatmpi
