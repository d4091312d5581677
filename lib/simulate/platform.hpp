#pragma once

#include "dataset/dataset.hpp"
#include "simulate/counterpart.hpp"
#include "support/document.hpp"

// What a simulated cluster is made of. Times are in microseconds.
namespace hatmpi {

// Transfer times are given at these sizes, and are piecewise power laws between them.
inline constexpr std::array<Bytes, 6> transfer_sizes{16, 256, 4 * KiB, 64 * KiB, MiB, 16 * MiB};

// A node's shared memory, or one direction of its adapter.
struct PathCosts {
  // What each message takes of the sender's core, and again of the receiver's.
  double overhead = 0;
  double latency = 0;
  // Added to the latency from the threshold on.
  double handshake = 0;
  // How long a message occupies the path when it is alone.
  std::array<double, transfer_sizes.size()> transfer{};
  // How many messages the path carries at that speed before they slow each other.
  double lanes = 1;

  double transfer_time(Bytes bytes) const;
};

enum class FabricTopology { fat_tree, dragonfly };

struct Platform {
  FabricTopology topology{};
  // Indexed by Path.
  std::array<PathCosts, 2> paths;
  // From this size on, a message waits for its receive, and its sender for the message.
  Bytes threshold = 0;
  double call_overhead = 0;
  // For each byte of a short and of a long vector.
  double reduce_in_cache = 0;
  double reduce_in_memory = 0;
  double copy = 0;
  // What each doubling of the nodes that a node sends to at once adds to its transfer times.
  double congestion = 0;
  double ports = 1;
  // Standard deviations of the logarithm of a node's slowness: lasting, and from cell to cell.
  double node_variability = 0;
  double time_variability = 0;
  Statistic statistic = Statistic::slowest_rank;

  const PathCosts& costs(Path path) const { return paths[static_cast<size_t>(path)]; }
  double latency(Path path, Bytes bytes) const {
    return costs(path).latency + (bytes >= threshold ? costs(path).handshake : 0);
  }
  // For a reduction or a copy.
  double work(const Instruction& instruction) const;
  // A factor on each node's times. All choices of a cell meet the same, as if timed in turns.
  std::vector<double> slowness(const Cell& cell) const;
  // A factor on transfers between nodes, whose flows collide in the switches once a node has more
  // ranks than ports.
  double crowding(int peers_at_once, const Shape& shape) const;
  // The time of a call from when each rank finished.
  double call_time(const std::vector<double>& finished) const;
  // Every value that calibration fits; all are positive.
  std::vector<double*> parameters();
};

// How many ranks fill a node: the first of `layouts` that gives the shape, or else an even share.
int packing_of(const Shape& shape, const std::vector<int>& layouts);

// Typical costs for the machine's fabric and processor, without a measurement.
Platform nominal_platform(const Machine& machine);

// With the time of each byte on the wire changed from one machine's link rate to another's.
Platform at_rate_of(Platform platform, const Machine& before, const Machine& after);

Document platform_document(Platform platform);
Platform read_platform(const Document& document);

}  // namespace hatmpi
