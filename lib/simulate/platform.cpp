#include "simulate/platform.hpp"

#include <cmath>
#include <numbers>
#include <random>

#include "numerics/statistics.hpp"

namespace hatmpi {
namespace {

// Box-Muller, because std::normal_distribution differs between standard libraries.
double standard_normal(std::mt19937_64& random) {
  const auto uniform = [&] { return (static_cast<double>(random() >> 11U) + 0.5) / 0x1p53; };
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

PathCosts nominal_path(double overhead, double latency, double bytes_per_us, double lanes) {
  PathCosts costs{overhead, latency, 2 * latency, {}, lanes};
  for (size_t i = 0; i < transfer_sizes.size(); ++i) {
    costs.transfer[i] = overhead / 2 + static_cast<double>(transfer_sizes[i]) / bytes_per_us;
  }
  return costs;
}

// UCX spreads one message over at most two ports.
double rails_of(const Machine& machine) {
  return std::min(static_cast<double>(machine.fabric.ports.value_or(1)), 2.0);
}

// For one message, after its headers.
double bytes_per_us_of(const Machine& machine) {
  constexpr double bytes_per_us_at_1_gbps = 125;
  const double port =
      machine.fabric.rate_gbps.value_or(machine.fabric.kind == FabricKind::tcp ? 10 : 100) *
      bytes_per_us_at_1_gbps;
  return 0.9 * port * rails_of(machine);
}

}  // namespace

double PathCosts::transfer_time(Bytes bytes) const {
  const auto size = static_cast<double>(bytes);
  if (bytes <= transfer_sizes.front()) return transfer.front();
  if (bytes >= transfer_sizes.back())
    return transfer.back() * size / static_cast<double>(transfer_sizes.back());
  size_t i = 0;
  while (bytes > transfer_sizes[i + 1]) ++i;
  const auto from = static_cast<double>(transfer_sizes[i]);
  const double along =
      std::log(size / from) / std::log(static_cast<double>(transfer_sizes[i + 1]) / from);
  return transfer[i] * std::pow(transfer[i + 1] / transfer[i], along);
}

double Platform::work(const Instruction& instruction) const {
  const auto bytes = static_cast<double>(instruction.bytes);
  if (instruction.kind == Instruction::Kind::copy) return bytes * copy;
  const double cached = std::min<double>(bytes, 256 * KiB);
  return cached * reduce_in_cache + (bytes - cached) * reduce_in_memory;
}

std::vector<double> Platform::slowness(const Cell& cell) const {
  std::mt19937_64 lasting(1);
  std::mt19937_64 passing(cell.bytes * max_ranks + cell.shape.ranks);
  std::vector<double> factors;
  for (int node = 0; node < cell.shape.nodes; ++node) {
    factors.push_back(std::exp(node_variability * standard_normal(lasting) +
                               time_variability * standard_normal(passing)));
  }
  return factors;
}

double Platform::crowding(int peers_at_once, const Shape& shape) const {
  const double saturation = std::max(1 - ports / shape.ranks_per_node(), 0.0);
  return 1 + congestion * saturation * std::log2(std::min(peers_at_once, shape.nodes));
}

double Platform::call_time(const std::vector<double>& finished) const {
  return statistic == Statistic::rank_mean ? mean(finished)
                                           : *std::max_element(finished.begin(), finished.end());
}

std::vector<double*> Platform::parameters() {
  std::vector<double*> values{&call_overhead, &reduce_in_cache, &reduce_in_memory, &copy,
                              &congestion};
  for (auto& path : paths) {
    append(values, {&path.overhead, &path.latency, &path.handshake, &path.lanes});
    for (double& time : path.transfer) values.push_back(&time);
  }
  return values;
}

int packing_of(const Shape& shape, const std::vector<int>& layouts) {
  for (const int layout : layouts) {
    if (layout > 0 && shape.fits(layout)) return layout;
  }
  return shape.ranks_per_node();
}

Platform nominal_platform(const Machine& machine) {
  const bool tcp = machine.fabric.kind == FabricKind::tcp;
  const auto ports = static_cast<double>(machine.fabric.ports.value_or(1));
  const double slower = 2500.0 / static_cast<double>(machine.cpu.clock_mhz.value_or(2500));
  // A socket's memory feeds about a dozen copying cores.
  const double memory_lanes = 12.0 * static_cast<double>(machine.cpu.sockets.value_or(2));
  const bool dragonfly = has_text(lower(machine.fabric.topology.value_or("")), "dragonfly");
  return {.topology = dragonfly ? FabricTopology::dragonfly : FabricTopology::fat_tree,
          .paths = {nominal_path(0.1 * slower, 0.25, 5000, memory_lanes),
                    nominal_path((tcp ? 3 : 0.15) * slower, tcp ? 15 : 1.2,
                                 bytes_per_us_of(machine), ports / rails_of(machine))},
          .threshold = 16 * KiB,
          .call_overhead = 0.2,
          .reduce_in_cache = 1.5e-4 * slower,
          .reduce_in_memory = 3e-4,
          .copy = 1.5e-4,
          .congestion = 0.1,
          .ports = ports,
          .node_variability = 0.02,
          .time_variability = 0.02};
}

Platform at_rate_of(Platform platform, const Machine& before, const Machine& after) {
  auto& times = platform.paths[static_cast<size_t>(Path::inter)].transfer;
  // What the wire was seen to carry, where that is more than is usual.
  const double rate =
      std::max(bytes_per_us_of(before), static_cast<double>(transfer_sizes.back()) / times.back());
  const double ratio = bytes_per_us_of(before) / bytes_per_us_of(after);
  for (size_t i = 0; i < times.size(); ++i) {
    const double on_the_wire = static_cast<double>(transfer_sizes[i]) / rate;
    times[i] = std::max(times[i] - on_the_wire, 0.0) + on_the_wire * ratio;
  }
  return platform;
}

Document platform_document(Platform platform) {
  std::vector<double> values;
  for (const double* value : platform.parameters()) values.push_back(*value);
  return {{"topology", platform.topology},
          {"threshold", platform.threshold},
          {"ports", platform.ports},
          {"node_variability", platform.node_variability},
          {"time_variability", platform.time_variability},
          {"statistic", platform.statistic},
          {"parameters", values}};
}

Platform read_platform(const Document& document) {
  Platform platform{.topology = document.at("topology"),
                    .threshold = document.at("threshold"),
                    .ports = document.at("ports"),
                    .node_variability = document.at("node_variability"),
                    .time_variability = document.at("time_variability"),
                    .statistic = document.at("statistic")};
  size_t i = 0;
  for (double* value : platform.parameters()) *value = document.at("parameters").at(i++);
  return platform;
}

}  // namespace hatmpi
