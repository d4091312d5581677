#pragma once

#include "health/examination.hpp"
#include "measure/session.hpp"

// A site's nodes and links, each against its peers and its hardware.
namespace hatmpi {

struct HealthOptions {
  int nodes = 1;
  int ranks_per_node = 1;
  bool all_pairs = false;
  bool allow_tcp_fallback = false;
};

struct NodeName {
  std::string host;
  // By which a hostfile may know it.
  Strings addresses;
};

struct RailResult : TestResult {
  // As in NodeFigure.
  std::string rail;
  // Only for bandwidth.
  Quantity nominal_gbps;
};

struct Health {
  std::vector<NodeName> nodes;
  std::vector<RailResult> results;
  // One sentence per rail on which no job ran.
  Strings untested;
  // What the jobs have shown, besides their times.
  MachineFindings findings = {};

  // Those of one node or of two, in order.
  Teams slow_teams(size_t size) const;
  bool has_finding() const;
  std::vector<NodeFigure> figures() const;
};

// The devices that jobs spread their traffic over. One empty name when there is no choice.
Strings rails_of(const Machine& machine);
// Throws OutOfTime, and RunError when no job runs.
Health check_health(const Site& site, const HealthOptions& options);

}  // namespace hatmpi
