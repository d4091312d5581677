// Runs schedules or a trace as an MPI program on SimGrid's SMPI. A process can simulate one cluster
// only, so hatmpi starts one for each. lib/simulate/ has the other end of the conversation.
#include <iostream>

#include "jobs.hpp"

int main(int argc, char** argv) {
  using namespace hatmpi;
  try {
    simgrid::s4u::Engine engine(&argc, argv);
    std::string line;
    std::getline(std::cin, line);
    const Document heading = Document::parse(line);
    const Platform platform = read_platform(heading.at("platform"));
    if (heading.contains("replay"))
      replay_trace(engine, platform, TraceSimulation::read(heading.at("replay")));
    else
      time_collectives(engine, platform, heading.at("ranks"), heading.at("ranks_per_node"));
  } catch (const std::exception& error) {
    std::cerr << "hatmpi-simulator: " << error.what() << '\n';
    return 1;
  }
}
