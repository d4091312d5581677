#pragma once

#include <memory>
#include <string>
#include <vector>
#include "support/text.hpp"

namespace hatmpi {

// Row by row, with named columns. NaN is an unknown value.
struct FeatureTable {
  Strings names;
  std::vector<float> values = {};

  size_t rows() const { return values.size() / names.size(); }
  void add_row(const std::vector<float>& row) { append(values, row); }
};

struct TreeSettings {
  int trees = 0;
  int depth = 0;
  double learning_rate = 0;
  // In units of row weight, which averages one.
  double min_leaf_weight = 1;
  double l2 = 1;
  int seed = 0;
};

// Regression trees from XGBoost. Copies share them.
class Booster {
 public:
  static Booster train(const FeatureTable& features, const std::vector<double>& targets,
                       const std::vector<double>& weights, const TreeSettings& settings);
  // Throws InputError unless the trees have one column per feature.
  static Booster from_bytes(std::string bytes, Strings features);

  const std::string& bytes() const { return *bytes_; }
  const Strings& features() const { return features_; }
  // The table must have the features, in any order, and may have others.
  std::vector<double> predict(const FeatureTable& features) const;
  // Predictions for fixed made-up rows, to notice an XGBoost that reads the trees differently.
  std::vector<double> fingerprint() const;

 private:
  std::shared_ptr<void> handle_;
  std::shared_ptr<const std::string> bytes_;
  Strings features_;
};

// Each booster corrects the sum of those before it.
std::vector<double> predict_sum(const std::vector<Booster>& boosters, const FeatureTable& features);

}  // namespace hatmpi
