#pragma once

#include <simgrid/s4u/Engine.hpp>

#include "simulate/platform.hpp"

namespace hatmpi {

// Factors on the platform's times, which change from call to call.
struct Conditions {
  // For each sending node.
  std::vector<double> slowness;
  // For transfers between nodes.
  double crowding = 1;
};

// Creates the platform's nodes and fabric in SimGrid, and returns one host for each node. Messages
// take the platform's times, under the conditions of that moment.
std::vector<simgrid::s4u::Host*> build_cluster(simgrid::s4u::Engine& engine,
                                               const Platform& platform, int nodes,
                                               const Conditions& conditions);

}  // namespace hatmpi
