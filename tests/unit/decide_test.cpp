#include "decide/shapes.hpp"
#include "decide/thresholds.hpp"
#include "testing.hpp"

namespace hatmpi {
namespace {

// Rendezvous always takes 20. The default switches to it at 8 KiB.
ProtocolCurves curves_with(const std::map<Bytes, double>& eager_times) {
  ProtocolCurve curve;
  curve.default_threshold = 8 * KiB;
  for (const auto& [bytes, time] : eager_times) curve.sizes[bytes] = {time, 20, 0};
  return {{{Path::inter, Send::nonblocking}, curve}};
}

}  // namespace

TEST_CASE("a threshold rises as far as eager gains, and never across a size that clearly loses") {
  const auto chosen = [](const std::map<Bytes, double>& eager_times) {
    return choose_thresholds(curves_with(eager_times), {.cap = MiB}).inter;
  };
  CHECK(chosen({{8 * KiB, 10}, {16 * KiB, 10}, {32 * KiB, 10}, {64 * KiB, 40}}) == 64 * KiB);
  CHECK(chosen({{8 * KiB, 10}, {16 * KiB, 26}, {32 * KiB, 2}, {64 * KiB, 40}}) == 16 * KiB);
  CHECK_FALSE(chosen({{8 * KiB, 19.6}, {16 * KiB, 19.6}, {32 * KiB, 40}}));
}

TEST_CASE("a choice that loses in one shape is admitted only where the shapes are weighed") {
  const Choice ring = Choice::tuned(Collective::allreduce, "ring");
  const Evidence wins{0, {{ring, {0.5, Origin::measured, true}}}};
  const Evidence loses{0, {}, Reason::none, {{ring, {-0.3, Origin::measured}}}};
  CHECK(combine_shapes({wins, wins}, {}).admissible.at(ring).wins);
  CHECK(combine_shapes({wins, loses}, {}).admissible.empty());
  CHECK(combine_shapes({wins, loses}, {}).reason == Reason::layouts_disagree);
  CHECK(combine_shapes({wins, loses}, {0.9, 0.1}).admissible.at(ring).wins);
  CHECK(combine_shapes({wins, loses}, {0.1, 0.9}).admissible.empty());
  CHECK(combine_shapes({wins, Evidence{}}, {0.9, 0.1}).admissible.empty());
  CHECK(combine_shapes({wins, Evidence{}}, {1, 0}).admissible.at(ring).wins);
}

}  // namespace hatmpi
