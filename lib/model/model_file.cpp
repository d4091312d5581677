#include "model/model_file.hpp"

#include <xgboost/c_api.h>

#include <cmath>

#include "model/format_1_features.hpp"
#include "support/error.hpp"
#include "support/yaml.hpp"

namespace hatmpi {
namespace {

// The costs of the algorithms that a model has seen are part of the format: its trees correct
// exactly those.
constexpr int model_format = 2;
constexpr const char* model_file = "model.yaml";
constexpr Bytes max_trees_bytes = 64 * MiB;
constexpr std::int64_t any_count = std::int64_t{1} << 60;

std::string trees_file_name(const std::string& bytes) {
  return "trees-" + sha256(bytes).substr(0, 16) + ".ubj";
}

Document trees_document(const std::vector<Booster>& boosters, FileSet& files) {
  Document list = Document::array();
  for (const auto& booster : boosters) {
    const std::string name = trees_file_name(booster.bytes());
    files[name] = booster.bytes();
    std::vector<double> predictions = booster.fingerprint();
    for (double& prediction : predictions) prediction = round_to_digits(prediction, 6);
    list.push_back(
        {{"file", name}, {"features", booster.features()}, {"predictions", predictions}});
  }
  return list;
}

// Where one predictor's trees are, and the features that they may have.
struct TreeSource {
  fs::path folder;
  Strings known_features;
  // Set for format 1.
  std::optional<Strings> unnamed_features;
};

Strings features_of(const YamlNode& entry, const TreeSource& source) {
  Strings features =
      source.unnamed_features ? *source.unnamed_features : entry.at("features").texts();
  for (const auto& name : features) {
    if (!contains(source.known_features, name))
      entry.fail("the model uses the feature " + cite(name) +
                 ", which this hatmpi does not know; upgrade it, or train again");
  }
  return features;
}

std::vector<Booster> read_trees(const YamlNode& list, const TreeSource& source) {
  std::vector<Booster> boosters;
  for (const auto& entry : list.items()) {
    entry.allow_only({"file", "features", "predictions"});
    const std::string& name = entry.at("file").text();
    std::string bytes = read_bytes(source.folder / fs::path(name).filename(), max_trees_bytes);
    if (trees_file_name(bytes) != name)
      entry.fail(cite(name) + " is damaged: its content does not match its name");
    boosters.push_back(Booster::from_bytes(std::move(bytes), features_of(entry, source)));
    const auto now = boosters.back().fingerprint();
    const auto& stored = entry.at("predictions").items();
    for (size_t i = 0; i < now.size(); ++i) {
      if (i < stored.size() && std::abs(now[i] - stored[i].number(-1e9, 1e9)) < 1e-4) continue;
      entry.fail("this XGBoost predicts differently from the one that trained " + name +
                 "; train again");
    }
  }
  return boosters;
}

Document collectives_document(const CollectiveModel& model, FileSet& files) {
  Document document{{"min_rate_gbps", model.min_rate_gbps}, {"max_rate_gbps", model.max_rate_gbps}};
  for (const auto& [scope, seen] : model.coverage) {
    document["experience"].push_back({{"collective", name_of(scope.first)},
                                      {"between_nodes", scope.second},
                                      {"sites", seen.sites},
                                      {"max_ranks", seen.max_ranks},
                                      {"max_ranks_per_node", seen.max_ranks_per_node},
                                      {"max_bytes", seen.max_bytes},
                                      {"carries_over", seen.carries_over}});
  }
  for (const auto& learner : model.learners) {
    Document factors;
    for (size_t i = 0; i < learner.factors.size(); ++i)
      factors[name_of(static_cast<Constant>(i))] = learner.factors.at(i);
    document["learners"].push_back(
        {{"log_factors", factors}, {"trees", trees_document(learner.trees, files)}});
  }
  return document;
}

CollectiveModel read_collectives(const YamlNode& node, const TreeSource& source) {
  node.allow_only({"min_rate_gbps", "max_rate_gbps", "experience", "learners"});
  CollectiveModel model;
  model.min_rate_gbps = node.at("min_rate_gbps").number(0, 1e9);
  model.max_rate_gbps = node.at("max_rate_gbps").number(0, 1e9);
  for (const auto& seen : node.items_at("experience")) {
    seen.allow_only({"collective", "between_nodes", "sites", "max_ranks", "max_ranks_per_node",
                     "max_bytes", "carries_over"});
    model.coverage[{seen.at("collective").one_of<Collective>(), seen.at("between_nodes").flag()}] =
        {seen.texts_at("sites"), seen.at("max_ranks").count(1, max_ranks),
         seen.at("max_ranks_per_node").count(1, max_ranks), seen.at("max_bytes").bytes(),
         seen.at("carries_over").flag()};
  }
  for (const auto& entry : node.at("learners").items()) {
    entry.allow_only({"log_factors", "trees"});
    entry.at("log_factors").allow_only(names_of<Constant>());
    Learner& learner =
        model.learners.emplace_back(Learner{{}, read_trees(entry.at("trees"), source)});
    for (size_t i = 0; i < learner.factors.size(); ++i) {
      learner.factors.at(i) =
          entry.at("log_factors").at(name_of(static_cast<Constant>(i))).number(-100, 100);
    }
  }
  if (model.learners.empty()) node.fail("there are no learners");
  return model;
}

Document thresholds_document(const ThresholdModel& model, FileSet& files) {
  Strings paths;
  for (const Path path : model.paths) paths.push_back(name_of(path));
  return {{"paths", paths},
          {"engines", model.engines},
          {"eager", trees_document(model.eager, files)},
          {"ratio", trees_document(model.ratio, files)},
          {"default_threshold", trees_document(model.default_threshold, files)}};
}

ThresholdModel read_threshold_model(const YamlNode& node, const TreeSource& source) {
  node.allow_only({"paths", "engines", "eager", "ratio", "default_threshold"});
  ThresholdModel model{read_trees(node.at("eager"), source),
                       read_trees(node.at("ratio"), source),
                       read_trees(node.at("default_threshold"), source),
                       {},
                       node.texts_at("engines")};
  for (const auto& path : node.items_at("paths")) model.paths.push_back(path.one_of<Path>());
  return model;
}

}  // namespace

Document training_document(const Model& model) {
  Document list = Document::array();
  for (const auto& record : model.trained_on) {
    list.push_back({{"name", record.name},
                    {"site", record.site},
                    {"rows", record.rows},
                    {"simulated_rows", record.simulated_rows},
                    {"sha256", record.sha256}});
  }
  return list;
}

Model load_model(const fs::path& folder) {
  const YamlNode root = YamlNode::load(folder / model_file);
  root.require_format(model_format);
  root.allow_only({"format", "xgboost", "seed", "trained_on", "fabrics"});
  Model model;
  model.seed = root.at("seed").count(0, std::numeric_limits<int>::max());
  for (const auto& record : root.items_at("trained_on")) {
    record.allow_only({"name", "site", "rows", "simulated_rows", "sha256"});
    model.trained_on.push_back({record.at("name").text(), record.at("site").text(),
                                record.at("rows").integer(0, any_count),
                                record.at("simulated_rows").integer(0, any_count),
                                record.at("sha256").text()});
  }
  TreeSource collectives{folder, collective_features()};
  TreeSource thresholds{folder, threshold_features()};
  if (root.at("format").count(1, model_format) == 1) {
    collectives.unnamed_features = split(format_1_collective_features);
    thresholds.unnamed_features = split(format_1_threshold_features);
  }
  root.at("fabrics").allow_only(names_of<FabricKind>());
  for (const auto& fabric : root.at("fabrics").entries()) {
    fabric.allow_only({"collectives", "thresholds"});
    const FabricKind kind = from_name<FabricKind>(fabric.key()).value();
    if (const YamlNode* node = fabric.find("collectives"))
      model.collectives[kind] = read_collectives(*node, collectives);
    if (const YamlNode* node = fabric.find("thresholds"))
      model.thresholds[kind] = read_threshold_model(*node, thresholds);
  }
  return model;
}

void save_model(const Model& model, const fs::path& folder) {
  if (fs::exists(folder) && !fs::is_directory(folder))
    throw InputError("{}: is not a folder", folder.string());
  Version xgboost;
  XGBoostVersion(&xgboost.major, &xgboost.minor, &xgboost.patch);
  Document document{{"format", model_format},
                    {"xgboost", to_string(xgboost)},
                    {"seed", model.seed},
                    {"trained_on", training_document(model)}};
  FileSet files;
  for (const auto& [kind, part] : model.collectives)
    document["fabrics"][name_of(kind)]["collectives"] = collectives_document(part, files);
  for (const auto& [kind, part] : model.thresholds)
    document["fabrics"][name_of(kind)]["thresholds"] = thresholds_document(part, files);
  replace_files(folder, files);
  // Last, so that a reader finds either the old model or the new one, whole.
  replace_file(folder / model_file, to_yaml(document));
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with("trees-") && name.ends_with(".ubj") && !files.contains(name))
      fs::remove(entry.path());
  }
}

}  // namespace hatmpi
