// One run against another, on invented times.
#include "health/baseline.hpp"
#include "property.hpp"
#include "testing.hpp"

namespace hatmpi {
namespace {

Dataset run_with(const std::function<double(const Cell&)>& slowdown,
                 const std::vector<Shape>& shapes = {{4, 1}, {8, 2}, {16, 4}, {32, 8}, {64, 16}}) {
  Dataset dataset;
  for (const Collective collective : {Collective::allreduce, Collective::alltoall}) {
    for (const Shape& shape : shapes) {
      for (Bytes bytes = 4; bytes <= MiB; bytes *= 2) {
        const Cell cell{collective, shape, bytes};
        dataset.measurements.push_back(
            {cell, {}, (2 + static_cast<double>(bytes) / 1e3) * slowdown(cell)});
      }
    }
  }
  return dataset;
}

double unchanged(const Cell&) { return 1; }

}  // namespace

TEST_CASE("a slowdown is placed by call, reach and size") {
  const Dataset slower = run_with([](const Cell& cell) {
    return cell.collective == Collective::alltoall && cell.shape.nodes > 1 && cell.bytes >= 64 * KiB
               ? 1.5
               : 1;
  });
  const RunComparison comparison = compare_runs(run_with(unchanged), slower);
  REQUIRE(comparison.shifts.size() == 1);
  CHECK(comparison.is_slower());
  CHECK(comparison.shifts[0].sentence() ==
        "alltoall between nodes, 64 KiB to 1 MiB: measured 1.50x slower");
  const RunComparison back = compare_runs(slower, run_with(unchanged));
  CHECK((!back.is_slower() && has_text(back.text(), "1.50x faster")));
}

TEST_CASE("a run that is mostly faster is not just called slower") {
  const Dataset mixed =
      run_with([](const Cell& cell) { return cell.bytes >= 256 * KiB ? 1.5 : 0.7; });
  CHECK(compare_runs(run_with(unchanged), mixed)
            .headline()
            .starts_with("The new run is slower in some things."));
}

TEST_CASE("a slowdown of the largest jobs alone is not outvoted") {
  const auto shifts =
      compare_runs(run_with(unchanged),
                   run_with([](const Cell& cell) { return cell.shape.nodes == 16 ? 1.6 : 1; }))
          .shifts;
  REQUIRE(shifts.size() == 1);
  CHECK(shifts[0].subject == "all collectives with 64 ranks on 16 nodes");
}

TEST_CASE("drift and noise are no slowdown, and hide no large one even on one communicator") {
  CHECK(holds([] {
    const Dataset before = run_with(unchanged, {{2, 2}});
    const double drift = any_number(0.93, 1.07);
    const auto noisy = [&](double factor) {
      return run_with([&](const Cell&) { return factor * drift * any_number(0.92, 1.08); },
                      {{2, 2}});
    };
    RC_ASSERT(compare_runs(before, noisy(1)).shifts.empty());
    RC_ASSERT(compare_runs(before, noisy(1.6)).is_slower());
  }));
}

TEST_CASE("disturbances at a few sizes are no slowdown") {
  const auto disturbed = [](const Cell& cell) {
    return contains(std::vector<Bytes>{16, 1024, 2048, 64 * KiB}, cell.bytes) ? 2 : 1;
  };
  CHECK(compare_runs(run_with(unchanged, {{2, 2}}), run_with(disturbed, {{2, 2}})).shifts.empty());
}

TEST_CASE("only what both runs measured in the same way is compared") {
  Dataset other = run_with([](const Cell&) { return 3; });
  for (auto& row : other.measurements) {
    if (row.cell.collective == Collective::alltoall)
      row.origin = Origin::simulated;
    else
      row.statistic = Statistic::rank_mean;
  }
  CHECK(compare_runs(run_with(unchanged), other).timings == 0);
}

TEST_CASE("single messages and the health check's links are compared too") {
  const auto run = [](double time_us) {
    Dataset dataset;
    dataset.protocols = {{Path::inter, Send::blocking, Protocol::eager, 4096, time_us}};
    dataset.run.health = {{"a", NodeTest::bandwidth, "", time_us},
                          {"a", NodeTest::copy, "", time_us}};
    return dataset;
  };
  Strings subjects;
  for (const auto& shift : compare_runs(run(10), run(20)).shifts) subjects.push_back(shift.subject);
  CHECK(subjects == Strings{"a typical node's bandwidth", "messages between nodes"});
}

}  // namespace hatmpi
