#include <cmath>

#include "simulate/calibration.hpp"
#include "simulate/calibration_model.hpp"
#include "testing.hpp"

namespace hatmpi {
namespace {

Platform steady_platform() {
  Platform platform = nominal_platform({});
  platform.node_variability = platform.time_variability = 0;
  return platform;
}

double quick_time(const Platform& platform, const Cell& cell, const Choice& choice,
                  int rounds = 10'000) {
  double time = 0;
  for (const auto& part : sampled_schedules(cell, counterpart_of(cell, choice).value(), rounds)) {
    time += part.weight * QuickTimer(part.schedule, cell.shape.ranks_per_node())
                              .time(platform, platform.slowness(cell));
  }
  return time;
}

bool is_within(double share, double value, double expected) {
  return std::abs(value / expected - 1) < share;
}

TEST_CASE("a message takes its overheads, its latency and its transfer time") {
  const Platform platform = steady_platform();
  const PathCosts& path = platform.costs(Path::inter);
  const double fixed = platform.call_overhead + 2 * path.overhead + path.latency;
  const auto time = [&](Bytes bytes) {
    return quick_time(platform, {Collective::bcast, {2, 2}, bytes},
                      Choice::tuned(Collective::bcast, "basic_linear"));
  };
  CHECK(is_within(1e-9, time(256), fixed + path.transfer[1]));
  CHECK(is_within(1e-9, time(MiB), fixed + path.handshake + path.transfer[4]));
}

TEST_CASE("every send of a counterpart has a receive of its size, also in a sample of rounds") {
  for (const auto collective : tunable_collectives()) {
    for (const auto& choice : tuned_choices(collective, {5, 0, 7})) {
      for (const int ranks : {2, 8, 13}) {
        const Cell cell{collective, {ranks, 1}, 300'004};
        const auto counterpart = counterpart_of(cell, choice);
        if (!counterpart) continue;
        const Schedule schedule = schedule_of(cell, *counterpart, 4);
        std::map<std::pair<int, int>, std::vector<Bytes>> sent, received;
        for (int rank = 0; rank < ranks; ++rank) {
          for (const auto& [kind, peer, bytes] : schedule.ranks[rank]) {
            if (kind == Instruction::Kind::send) sent[{rank, peer}].push_back(bytes);
            if (kind == Instruction::Kind::receive) received[{peer, rank}].push_back(bytes);
          }
        }
        INFO(name_of(collective) << ' ' << describe(collective, choice) << ' ' << ranks);
        CHECK(!sent.empty());
        CHECK(sent == received);
      }
    }
  }
}

TEST_CASE("a sample of rounds extrapolates to the whole schedule") {
  const Platform platform = steady_platform();
  const auto error = [&](Collective collective, Bytes bytes, const char* name, int segment = 0) {
    const Choice choice = Choice::tuned(collective, name).with(Parameter::segment_bytes, segment);
    const Cell cell{collective, {96, 12}, bytes};
    const int rounds = collective == Collective::alltoall ? 8 : 32;
    return std::abs(
        quick_time(platform, cell, choice, rounds) / quick_time(platform, cell, choice) - 1);
  };
  CHECK(error(Collective::allreduce, 4 * KiB, "ring") < 0.1);
  CHECK(error(Collective::allreduce, 8 * MiB, "segmented_ring", 16 * KiB) < 0.1);
  CHECK(error(Collective::alltoall, 64 * KiB, "linear") < 0.1);
  CHECK(error(Collective::alltoall, 64 * KiB, "pairwise") < 0.1);
  CHECK(error(Collective::bcast, 2 * MiB, "pipeline", 16 * KiB) < 0.1);
  CHECK(error(Collective::alltoall, KiB, "pairwise") < 0.1);
  CHECK(error(Collective::alltoall, 64, "pairwise") < 0.1);
}

TEST_CASE("sending to many nodes at once is congested, and to one at a time is not") {
  Platform free_flowing = steady_platform();
  free_flowing.congestion = 0;
  const auto slowdown = [&](const char* name, const Shape& shape) {
    const Cell cell{Collective::alltoall, shape, MiB};
    const Choice choice = Choice::tuned(cell.collective, name);
    return quick_time(steady_platform(), cell, choice, 8) /
           quick_time(free_flowing, cell, choice, 8);
  };
  CHECK(is_within(0.03, slowdown("linear", {64, 16}), 1 + 3 * steady_platform().congestion));
  CHECK(slowdown("linear", {64, 16}) > slowdown("linear", {16, 4}));
  CHECK(slowdown("linear", {16, 16}) == 1);
  CHECK(slowdown("linear", {64, 1}) == 1);
  CHECK(slowdown("pairwise", {64, 16}) == 1);
}

TEST_CASE("calibration on small jobs recovers the times of a larger one") {
  Platform real = steady_platform();
  real.paths[1].latency *= 3;
  for (double& time : real.paths[1].transfer) time *= 2;
  Dataset dataset;
  for (const Shape shape : {Shape{2, 1}, Shape{4, 2}}) {
    for (const Bytes bytes : {Bytes{16}, 4 * KiB, 64 * KiB, MiB}) {
      for (const char* name : {"recursive_doubling", "rabenseifner"}) {
        const Choice choice = Choice::tuned(Collective::allreduce, name);
        const Cell cell{Collective::allreduce, shape, bytes};
        dataset.measurements.push_back({cell, choice, quick_time(real, cell, choice)});
      }
    }
  }
  const Calibration fitted = calibrate(steady_platform(), dataset);
  for (const Bytes bytes : {Bytes{16}, 64 * KiB}) {
    const Cell cell{Collective::allreduce, {32, 16}, bytes};
    const auto time = [&](const Platform& platform) {
      return quick_time(platform, cell, Choice::tuned(Collective::allreduce, "recursive_doubling"));
    };
    CHECK(is_within(0.15, time(fitted.platform), time(real)));
    CHECK(!is_within(0.25, time(steady_platform()), time(real)));
  }
  for (auto& row : dataset.measurements) row.origin = Origin::simulated;
  CHECK(has_text(input_error_of([&] { calibrate(real, dataset); }), "no measured rows"));
}

}  // namespace
TEST_CASE("another link rate changes the time on the wire, and not what the nodes add to it") {
  const Machine measured{.fabric = {.rate_gbps = 10}};
  Platform platform = nominal_platform(measured);
  for (double& time : platform.paths[1].transfer) time += 1000;
  const Platform slower = at_rate_of(platform, measured, {.fabric = {.rate_gbps = 1}});
  const double on_the_wire = MiB / (0.9 * 1250);
  CHECK(std::abs(slower.paths[1].transfer_time(MiB) - platform.paths[1].transfer_time(MiB) -
                 9 * on_the_wire) < 1);
  CHECK(slower.paths[0].transfer == platform.paths[0].transfer);
}

}  // namespace hatmpi
