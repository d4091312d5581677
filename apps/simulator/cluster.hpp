#pragma once

#include <simgrid/s4u/Engine.hpp>

#include "simulate/platform.hpp"

namespace hatmpi {

// Creates the platform's nodes and fabric in SimGrid, and returns one host for each node. Messages
// take the platform's times, scaled by the sending node's entry in `slowness` at that moment.
std::vector<simgrid::s4u::Host*> build_cluster(simgrid::s4u::Engine& engine,
                                               const Platform& platform, int nodes,
                                               const std::vector<double>& slowness);

}  // namespace hatmpi
