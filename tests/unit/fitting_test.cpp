#include <cmath>
#include "model/booster.hpp"
#include "numerics/least_squares.hpp"
#include "testing.hpp"

namespace hatmpi {

TEST_CASE("trees find their features by name, among new ones and in any order") {
  FeatureTable old{{"size", "ranks"}};
  FeatureTable grown{{"new", "ranks", "size"}};
  std::vector<double> targets;
  for (int i = 0; i < 40; ++i) {
    const auto size = static_cast<float>(i % 8);
    const auto ranks = static_cast<float>(i % 5);
    old.add_row({size, ranks});
    grown.add_row({static_cast<float>(i), ranks, size});
    targets.push_back(size - ranks);
  }
  const Booster trees =
      Booster::train(old, targets, std::vector<double>(targets.size(), 1), {20, 3, 0.5});
  CHECK(trees.predict(old)[7] > 3);
  CHECK(trees.predict(grown) == trees.predict(old));
  CHECK(has_text(input_error_of([&] { Booster::from_bytes(trees.bytes(), {"size"}); }),
                 "2 features"));
}

TEST_CASE("least squares finds the constants of a curve, from a start far away") {
  const Residuals errors = [](const std::vector<double>& logs) {
    std::vector<double> values;
    for (const double bytes : {1.0, 10.0, 100.0, 1000.0})
      values.push_back(
          std::log((std::exp(logs[0]) + bytes * std::exp(logs[1])) / (20 + bytes / 10)));
    return values;
  };
  const std::vector<double> fitted = minimise_squares(errors, {0, 0}, {0.02, 10});
  CHECK(std::abs(std::exp(fitted[0]) - 20) < 0.1);
  CHECK(std::abs(std::exp(fitted[1]) - 0.1) < 0.001);
}

}  // namespace hatmpi
