#include "model/booster.hpp"

#include <xgboost/c_api.h>

#include <cmath>
#include <map>
#include <numeric>

#include "support/error.hpp"
#include "support/text.hpp"

// From the OpenMP library that XGBoost brings, if it was built with one.
extern "C" [[gnu::weak]] void omp_set_num_threads(int count);

namespace hatmpi {
namespace {

// XGBoost 1.7 misreads any other base score in a model that version 3 saved.
constexpr double base_score = 0.5;

void call(int status) {
  if (status != 0) throw RunError("XGBoost: {}", lines_of(XGBGetLastError()).at(0));
}

std::shared_ptr<void> make_matrix(const FeatureTable& features) {
  DMatrixHandle matrix = nullptr;
  call(XGDMatrixCreateFromMat_omp(features.values.data(), features.rows(), features.names.size(),
                                  NAN, &matrix, 1));
  return {matrix, XGDMatrixFree};
}

std::shared_ptr<void> make_booster(DMatrixHandle training_data) {
  // Loading ignores nthread, and would start a thread on each core, which a login node may forbid.
  if (omp_set_num_threads != nullptr) omp_set_num_threads(1);
  call(XGBSetGlobalConfig(R"({"verbosity": 0})"));
  BoosterHandle booster = nullptr;
  call(XGBoosterCreate(&training_data, training_data != nullptr ? 1 : 0, &booster));
  return {booster, XGBoosterFree};
}

FeatureTable with_columns(const FeatureTable& table, const Strings& names) {
  std::vector<size_t> columns;
  for (const auto& name : names) {
    const auto found = std::find(table.names.begin(), table.names.end(), name);
    if (found == table.names.end()) throw std::logic_error("no feature " + name);
    columns.push_back(found - table.names.begin());
  }
  FeatureTable selected{names};
  for (size_t row = 0; row < table.rows(); ++row) {
    for (const size_t column : columns)
      selected.values.push_back(table.values[row * table.names.size() + column]);
  }
  return selected;
}

void set_column(DMatrixHandle matrix, const char* name, const std::vector<double>& values,
                double scale, double offset) {
  std::vector<float> column;
  for (const double value : values) column.push_back(static_cast<float>(value * scale + offset));
  call(XGDMatrixSetFloatInfo(matrix, name, column.data(), column.size()));
}

}  // namespace

Booster Booster::train(const FeatureTable& features, const std::vector<double>& targets,
                       const std::vector<double>& weights, const TreeSettings& settings) {
  const auto matrix = make_matrix(features);
  set_column(matrix.get(), "label", targets, 1, base_score);
  const double total_weight = std::accumulate(weights.begin(), weights.end(), 0.0);
  set_column(matrix.get(), "weight", weights, static_cast<double>(weights.size()) / total_weight,
             0);
  const auto booster = make_booster(matrix.get());
  // One thread, so that sums are added in one order and equal input gives an equal model.
  const std::map<std::string, double> numbers{{"nthread", 1},
                                              {"base_score", base_score},
                                              {"max_depth", settings.depth},
                                              {"eta", settings.learning_rate},
                                              {"min_child_weight", settings.min_leaf_weight},
                                              {"lambda", settings.l2},
                                              {"max_bin", 64},
                                              {"colsample_bytree", 0.8},
                                              {"seed", settings.seed}};
  for (const auto& [name, value] : numbers) {
    call(XGBoosterSetParam(booster.get(), name.c_str(), fmt::format("{:.10g}", value).c_str()));
  }
  call(XGBoosterSetParam(booster.get(), "tree_method", "hist"));
  for (int tree = 0; tree < settings.trees; ++tree)
    call(XGBoosterUpdateOneIter(booster.get(), tree, matrix.get()));
  bst_ulong size = 0;
  const char* saved = nullptr;
  call(XGBoosterSaveModelToBuffer(booster.get(), R"({"format": "ubj"})", &size, &saved));
  return from_bytes({saved, size}, features.names);
}

Booster Booster::from_bytes(std::string bytes, Strings features) {
  Booster booster;
  booster.handle_ = make_booster(nullptr);
  call(XGBoosterLoadModelFromBuffer(booster.handle_.get(), bytes.data(), bytes.size()));
  call(XGBoosterSetParam(booster.handle_.get(), "nthread", "1"));
  bst_ulong columns = 0;
  call(XGBoosterGetNumFeature(booster.handle_.get(), &columns));
  if (columns != features.size())
    throw InputError("the trees have {} features, and {} are named", columns, features.size());
  booster.features_ = std::move(features);
  booster.bytes_ = std::make_shared<const std::string>(std::move(bytes));
  return booster;
}

std::vector<double> Booster::predict(const FeatureTable& features) const {
  if (features.rows() == 0) return {};
  constexpr const char* all_trees =
      R"({"type": 0, "training": false, "iteration_begin": 0, "iteration_end": 0, "strict_shape": false})";
  const auto matrix = features.names == features_ ? make_matrix(features)
                                                  : make_matrix(with_columns(features, features_));
  const bst_ulong* shape = nullptr;
  bst_ulong dimensions = 0;
  const float* values = nullptr;
  call(XGBoosterPredictFromDMatrix(handle_.get(), matrix.get(), all_trees, &shape, &dimensions,
                                   &values));
  std::vector<double> predictions(values, values + features.rows());
  for (double& prediction : predictions) prediction -= base_score;
  return predictions;
}

std::vector<double> Booster::fingerprint() const {
  FeatureTable rows{features_};
  for (const float value : {0.0F, 3.0F, 17.0F})
    rows.add_row(std::vector<float>(features_.size(), value));
  return predict(rows);
}

std::vector<double> predict_sum(const std::vector<Booster>& boosters,
                                const FeatureTable& features) {
  std::vector<double> sums(features.rows());
  for (const auto& booster : boosters) {
    const auto predictions = booster.predict(features);
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += predictions[i];
  }
  return sums;
}

}  // namespace hatmpi
