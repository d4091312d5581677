// UCX's default thresholds, curves inferred from a log, and trust in predicted ones.
#include <cmath>

#include "evaluate/threshold_trials.hpp"
#include "import/inference.hpp"
#include "property.hpp"
#include "settings/ucx_defaults.hpp"
#include "testing.hpp"

namespace hatmpi {
namespace {

Machine machine_with_link(double gbps, const std::string& ucx) {
  Machine machine;
  machine.fabric.kind = FabricKind::infiniband;
  machine.fabric.rate_gbps = gbps;
  machine.stack.ucx = ucx;
  return machine;
}

double error_of_default(const Machine& machine, const Shape& job, double expected) {
  return std::abs(
      static_cast<double>(default_nonblocking_threshold(machine, job).value()) / expected - 1);
}

// Eager starts at 1 us and rendezvous at 5, and they meet at `crossover`.
double true_time(Protocol protocol, Bytes bytes, double crossover) {
  const auto size = static_cast<double>(bytes);
  return size / 25000 + (protocol == Protocol::eager ? 1 + 4 * size / crossover : 5);
}

std::map<Bytes, double> default_log(double crossover, Bytes largest = 4 * MiB) {
  std::map<Bytes, double> times;
  for (Bytes bytes = 1; bytes <= largest; bytes *= 2)
    times[bytes] =
        true_time(bytes < 256 * KiB ? Protocol::eager : Protocol::rendezvous, bytes, crossover);
  return times;
}

Dataset site_with_crossover(const std::string& site, double crossover) {
  Dataset dataset{machine_with_link(200, "1.15.0")};
  dataset.machine.name = dataset.machine.site = site;
  dataset.protocols = infer_protocols(default_log(crossover), Path::inter, 256 * KiB);
  return dataset;
}

}  // namespace

TEST_CASE("the default for nonblocking sends is what UCX's own code computes for the job") {
  const std::array<Shape, 5> jobs{{{2, 2}, {4, 2}, {128, 16}, {512, 16}, {2048, 16}}};
  const auto check = [&](double gbps, const char* ucx, const std::array<double, 5>& expected) {
    for (size_t i = 0; i < jobs.size(); ++i) {
      INFO(gbps << " Gb/s, UCX " << ucx << ", " << jobs.at(i).ranks << " ranks");
      CHECK(error_of_default(machine_with_link(gbps, ucx), jobs.at(i), expected.at(i)) < 0.05);
    }
  };
  check(100, "1.13.1", {29166, 381976, 237792, 87581, 24833});
  check(200, "1.13.1", {19782, 29260, 332974, 151296, 47540});
  check(400, "1.13.1", {17114, 18409, 32209, 8395, 8254});
  constexpr auto never = static_cast<double>(max_message_bytes);
  check(100, "1.16.0", {36699, 1102576, 292612, 73154, 18289});
  check(200, "1.16.0", {25592, 36762, 585223, 146307, 36577});
  check(100, "1.18.1", {37078, never, never, never, never});
  check(200, "1.18.1", {25631, 37143, never, never, never});
  check(100, "1.19.1", {35752, 1097010, 299530, 74883, 18722});
  check(200, "1.19.1", {25015, 35815, 599059, 149766, 37442});
  check(100, "1.22.0", {35921, 1103528, 292937, 292937, 292937});
  check(200, "1.22.0", {25118, 35984, 585873, 585873, 585873});
  check(400, "1.22.0", {21436, 21876, 23682, 23682, 23682});
}

TEST_CASE("the speed of a lane, and not of the port, gives UCX two paths") {
  const auto default_with = [](double gbps, Count lanes, const Text& adapter) {
    Machine machine = machine_with_link(gbps, "1.22.0");
    machine.fabric.lanes = lanes;
    machine.fabric.adapter = adapter;
    return default_nonblocking_threshold(machine, {11200, 100}).value();
  };
  const Bytes hdr = default_with(200, 4, "ConnectX-7");
  CHECK(hdr == default_with(200, {}, "ConnectX-6"));
  CHECK(default_with(200, 2, {}) < hdr / 10);
  CHECK(default_with(200, {}, "ConnectX-7") == default_with(200, 2, {}));
  CHECK(default_with(400, 8, {}) > 2 * default_with(400, 4, {}));
}

TEST_CASE("the site's own threshold replaces UCX's defaults") {
  Machine machine = machine_with_link(200, "1.18.0");
  machine.stack.ucx_rndv_thresh = "intra:auto,inter:auto";
  machine.stack.ucx_rndv_send_nbr_thresh = "64K";
  CHECK(default_blocking_threshold(machine) == 64 * KiB);
  machine.stack.ucx_rndv_thresh = "intra:4K,inter:16K";
  CHECK(default_blocking_threshold(machine) == 16 * KiB);
  CHECK(default_nonblocking_threshold(machine, {2, 2}) == 16 * KiB);
  machine.fabric.kind = FabricKind::tcp;
  CHECK_FALSE(default_nonblocking_threshold(machine, {2, 2}));
}

TEST_CASE("straight curves are recovered from the default's log, and no choice from them loses") {
  CHECK(holds([] {
    const double crossover = std::exp2(any_number(13, 21));
    const auto rows = infer_protocols(default_log(crossover), Path::inter, 256 * KiB);
    RC_ASSERT(rows.size() == 20U);
    for (const auto& row : rows) {
      RC_ASSERT(row.origin == Origin::inferred);
      RC_ASSERT(std::abs(row.time_us / true_time(row.protocol, row.bytes, crossover) - 1) < 0.001);
    }
    const Thresholds chosen = choose_thresholds(protocol_curves(rows), {.cap = MiB});
    RC_ASSERT(!chosen.inter && !chosen.intra && (chosen.blocking || crossover > 64 * KiB));
    for (const double gain : threshold_gains(protocol_curves(rows), chosen)) RC_ASSERT(gain > 0);
  }));
  CHECK(infer_protocols(default_log(1e5, 512 * KiB), Path::inter, 256 * KiB).empty());
}

TEST_CASE("measured curves displace inferred ones") {
  auto rows = site_with_crossover("a", 16 * KiB).protocols;
  CHECK(protocol_curves(rows).begin()->second.origin == Origin::inferred);
  for (const Protocol protocol : {Protocol::eager, Protocol::rendezvous})
    rows.push_back({Path::inter, Send::blocking, protocol, 4 * KiB, 7});
  CHECK(protocol_curves(rows).begin()->second.origin == Origin::measured);
  CHECK(protocol_curves(rows).begin()->second.sizes.size() == 1);
}

TEST_CASE("a predicted threshold is trusted when three held-out sites gain and none loses") {
  std::vector<Dataset> sites{site_with_crossover("a", 20e3), site_with_crossover("b", 24e3)};
  const auto is_trusted = [&] {
    return carries_over(try_thresholds(sites, nullptr, 0), FabricKind::infiniband);
  };
  CHECK_FALSE(is_trusted());
  sites.push_back(site_with_crossover("c", 28e3));
  CHECK(is_trusted());
  sites.push_back(site_with_crossover("d", 28e3));
  sites.push_back(site_with_crossover("e", 200e3));
  CHECK_FALSE(is_trusted());
}

}  // namespace hatmpi
