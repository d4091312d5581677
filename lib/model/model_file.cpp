#include "model/model_file.hpp"

#include <xgboost/c_api.h>

#include <cmath>

#include "model/format_1_features.hpp"
#include "support/error.hpp"
#include "support/yaml.hpp"

namespace hatmpi {
namespace {

constexpr int model_format = 4;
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

Document extent_document(const Extent& extent) {
  return {{"max_ranks", extent.ranks},
          {"max_ranks_per_node", extent.ranks_per_node},
          {"max_nodes", extent.nodes},
          {"max_bytes", extent.bytes}};
}

// The node may have `other_keys` too.
Extent read_extent(const YamlNode& node, Strings other_keys) {
  append(other_keys, {"max_ranks", "max_ranks_per_node", "max_nodes", "max_bytes"});
  node.allow_only(other_keys);
  return {node.at("max_ranks").count(1, max_ranks),
          node.at("max_ranks_per_node").count(1, max_ranks), node.at("max_bytes").bytes(),
          node.find("max_nodes") != nullptr ? node.at("max_nodes").count(0, max_ranks) : 0};
}

bool flag_at(const YamlNode& node, std::string_view key) {
  return node.find(key) != nullptr && node.at(key).flag();
}

Document experience_document(const Reach& reach, const Experience& seen) {
  Document entry{
      {"collective", name_of(reach.first)}, {"between_nodes", reach.second}, {"sites", seen.sites}};
  entry.update(extent_document(seen.extent));
  entry.update({{"carries_over", seen.carries_over},
                {"clear_physics_carries_over", seen.clear_physics_carries_over},
                {"claims",
                 {{"share", seen.claims.share},
                  {"low", seen.claims.low},
                  {"high", seen.claims.high},
                  {"doubtful", seen.claims.doubtful}}}});
  for (const auto& [name, extent] : seen.by_node_type) {
    entry["node_types"].push_back({{"name", name}});
    entry["node_types"].back().update(extent_document(extent));
  }
  return entry;
}

Experience read_experience(const YamlNode& node) {
  Experience seen{node.texts_at("sites"),
                  read_extent(node, {"collective", "between_nodes", "sites", "carries_over",
                                     "clear_physics_carries_over", "claims", "node_types"}),
                  {},
                  node.at("carries_over").flag(),
                  flag_at(node, "clear_physics_carries_over")};
  if (const YamlNode* claims = node.find("claims"))
    seen.claims = {
        claims->at("share").number(0, 1), claims->at("low").number(-1000, 1),
        claims->at("high").number(0, 1000),
        claims->find("doubtful") != nullptr ? claims->at("doubtful").number(0, 1000) : 0};
  for (const auto& type : node.items_at("node_types"))
    seen.by_node_type[type.at("name").text()] = read_extent(type, {"name"});
  return seen;
}

Document collectives_document(const CollectiveModel& model, FileSet& files) {
  Document document{{"min_rate_gbps", model.min_rate_gbps}, {"max_rate_gbps", model.max_rate_gbps}};
  for (const auto& [reach, seen] : model.experience)
    document["experience"].push_back(experience_document(reach, seen));
  for (const auto& learner : model.learners) {
    Document factors;
    for (size_t i = 0; i < learner.factors.size(); ++i)
      factors[name_of(static_cast<Constant>(i))] = learner.factors.at(i);
    document["learners"].push_back({{"costs", name_of(learner.costs)},
                                    {"log_factors", factors},
                                    {"trees", trees_document(learner.trees, files)}});
  }
  return document;
}

Learner read_learner(const YamlNode& node, const TreeSource& source) {
  node.allow_only({"costs", "log_factors", "trees"});
  Learner learner{{},
                  read_trees(node.at("trees"), source),
                  node.find("costs") != nullptr ? node.at("costs").one_of<Costs>() : Costs::first};
  const YamlNode& factors = node.at("log_factors");
  factors.allow_only(names_of<Constant>());
  for (const auto& entry : factors.entries())
    learner.factors.at(static_cast<size_t>(from_name<Constant>(entry.key()).value())) =
        entry.number(-100, 100);
  return learner;
}

CollectiveModel read_collectives(const YamlNode& node, const TreeSource& source) {
  node.allow_only({"min_rate_gbps", "max_rate_gbps", "experience", "learners"});
  CollectiveModel model;
  model.min_rate_gbps = node.at("min_rate_gbps").number(0, 1e9);
  model.max_rate_gbps = node.at("max_rate_gbps").number(0, 1e9);
  for (const auto& seen : node.items_at("experience")) {
    model
        .experience[{seen.at("collective").one_of<Collective>(), seen.at("between_nodes").flag()}] =
        read_experience(seen);
  }
  for (const auto& entry : node.at("learners").items())
    model.learners.push_back(read_learner(entry, source));
  if (model.learners.empty()) node.fail("there are no learners");
  return model;
}

Document thresholds_document(const ThresholdModel& model, FileSet& files) {
  Document document;
  for (const auto& [path, send] : model.curves)
    document["curves"].push_back({{"path", name_of(path)}, {"send", name_of(send)}});
  for (const auto& name : model.node_types) document["node_types"].push_back({{"name", name}});
  if (model.range) document["range"] = {{"low", model.range->first}, {"high", model.range->second}};
  if (const auto& safest = model.safest)
    document["safest"] = {{"bytes", safest->bytes}, {"speedup", safest->speedup}};
  document.update({{"engines", model.engines},
                   {"carries_over", model.carries_over},
                   {"eager", trees_document(model.eager, files)},
                   {"ratio", trees_document(model.ratio, files)},
                   {"default_threshold", trees_document(model.default_threshold, files)}});
  return document;
}

ThresholdModel read_threshold_model(const YamlNode& node, const TreeSource& source) {
  node.allow_only({"paths", "curves", "node_types", "range", "safest", "engines", "carries_over",
                   "eager", "ratio", "default_threshold"});
  ThresholdModel model{.eager = read_trees(node.at("eager"), source),
                       .ratio = read_trees(node.at("ratio"), source),
                       .default_threshold = read_trees(node.at("default_threshold"), source),
                       .engines = node.texts_at("engines"),
                       .carries_over = flag_at(node, "carries_over")};
  for (const auto& curve : node.items_at("curves"))
    model.curves.emplace(curve.at("path").one_of<Path>(), curve.at("send").one_of<Send>());
  // Formats 1 and 2.
  for (const auto& path : node.items_at("paths")) {
    for (const Send send : all_sends) model.curves.emplace(path.one_of<Path>(), send);
  }
  for (const auto& type : node.items_at("node_types"))
    model.node_types.insert(type.at("name").text());
  if (const YamlNode* range = node.find("range"))
    model.range = {range->at("low").bytes(), range->at("high").bytes()};
  if (const YamlNode* safest = node.find("safest"))
    model.safest = {safest->at("bytes").bytes(), safest->at("speedup").number(0, 1000)};
  return model;
}

// Formats 1 and 2 trusted all of a site's hardware. That stays for the machines that they name.
void name_node_types(Model& model) {
  for (const auto& record : model.trained_on) {
    const std::string type = node_type_by_name(record.site, record.name);
    for (auto& entry : model.thresholds) entry.second.node_types.insert(type);
    for (auto& entry : model.collectives) {
      for (auto& [reach, seen] : entry.second.experience) {
        if (contains(seen.sites, record.site)) seen.by_node_type[type] = seen.extent;
      }
    }
  }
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
  if (root.at("format").count(1, model_format) < 3) name_node_types(model);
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
