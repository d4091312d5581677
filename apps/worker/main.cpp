// The MPI program that hatmpi launches and steers; request.hpp describes the conversation.
#include <chrono>
#include <iostream>

#include "collectives.hpp"
#include "conformance.hpp"
#include "health.hpp"
#include "inspection.hpp"
#include "protocols.hpp"
#include "replay.hpp"
#include "running_version.hpp"
#include "selected_pml.hpp"
#include "variables.hpp"

namespace worker {
namespace {

void serve(double seconds_to_start) {
  const Placement placement = find_placement();
  reply("hello protocol=" + std::to_string(protocol_version) + " ranks=" +
        std::to_string(size_of(MPI_COMM_WORLD)) + " nodes=" + std::to_string(placement.nodes) +
        " ranks_per_node=" + std::to_string(placement.ranks_per_node) + " mpi=" +
        running_version() + " ucx=" + ucp_get_version_string() + " pml=" + selected_pml());
  reply("done");
  CollectiveBench collectives(placement, seconds_to_start);
  Conformance conformance(placement);
  ProtocolBench protocols(placement);
  HealthBench health(placement);
  while (true) {
    const Request request = next_request();
    if (request.verb == "quit") return;
    set_watchdog(request.count("timeout"));
    if (request.verb == "measure")
      collectives.measure(request);
    else if (request.verb == "tracing")
      collectives.report_tracing();
    else if (request.verb == "conform")
      conformance.run(request);
    else if (request.verb == "protocols")
      protocols.measure(request);
    else if (request.verb == "lanes")
      protocols.report_lanes(request);
    else if (request.verb == "buffering")
      report_buffering(request, placement);
    else if (request.verb == "settings")
      report_settings(request);
    else if (request.verb == "hosts")
      health.report_hosts();
    else if (request.verb == "errors")
      health.report_port_errors();
    else if (request.verb == "links")
      health.time_links(request);
    else if (request.verb == "nodes")
      health.time_nodes(request);
    else
      throw std::runtime_error("unknown request " + request.verb);
    set_watchdog(0);
    reply("done");
  }
}

}  // namespace
}  // namespace worker

int main(int argc, char** argv) {
  worker::open_variables();
  const auto start = std::chrono::steady_clock::now();
  MPI_Init(&argc, &argv);
  const std::chrono::duration<double> starting = std::chrono::steady_clock::now() - start;
  try {
    const std::string replay_flag = "--replay=";
    if (const std::string word = argc > 1 ? argv[1] : ""; word.rfind(replay_flag, 0) == 0)
      worker::replay(word.substr(replay_flag.size()));
    else
      worker::serve(starting.count());
  } catch (const std::exception& error) {
    std::cerr << "hatmpi-worker: " << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_T_finalize();
  MPI_Finalize();
}
