#include "inspection.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace worker {
namespace {

constexpr int payload_tag = 11;
constexpr int completed_tag = 12;

void send_and_tell(std::vector<char>& data, int to, bool blocking) {
  const int count = static_cast<int>(data.size());
  for (int round = 0; round < 2; ++round) {
    if (blocking) {
      MPI_Send(data.data(), count, MPI_BYTE, to, payload_tag, MPI_COMM_WORLD);
    } else {
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Isend(data.data(), count, MPI_BYTE, to, payload_tag, MPI_COMM_WORLD, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Send(nullptr, 0, MPI_BYTE, to, completed_tag, MPI_COMM_WORLD);
  }
}

// The first round sets up the connection and shows how long a transfer takes.
bool completes_unreceived(std::vector<char>& data, int from, double patience) {
  double transfer = 0;
  int completed = 0;
  for (const bool holding_back : {false, true}) {
    MPI_Probe(from, payload_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    const double start = MPI_Wtime();
    while (holding_back && completed == 0 && MPI_Wtime() - start < patience + 3 * transfer) {
      MPI_Iprobe(from, completed_tag, MPI_COMM_WORLD, &completed, MPI_STATUS_IGNORE);
    }
    MPI_Recv(data.data(), static_cast<int>(data.size()), MPI_BYTE, from, payload_tag,
             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(nullptr, 0, MPI_BYTE, from, completed_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    transfer = MPI_Wtime() - start;
  }
  return completed != 0;
}

}  // namespace

void report_buffering(const Request& request, const Placement& placement) {
  const int per_node = placement.ranks_per_node;
  const int node = placement.node;
  const bool inter = request.text("path") == "inter";
  const int to =
      inter ? (node + 1) % placement.nodes * per_node + per_node - 1 : world_rank() + per_node - 1;
  const int from =
      inter ? (node + placement.nodes - 1) % placement.nodes * per_node : node * per_node;
  std::vector<char> data(request.number("bytes"));
  std::string verdict;
  // A lone rank on its node does both, so the ring needs some node that receives first.
  for (const bool sending : {node % 2 == 0, node % 2 != 0}) {
    if (sending && placement.local_rank == 0)
      send_and_tell(data, to, request.text("send") == "blocking");
    if (!sending && placement.local_rank == per_node - 1) {
      verdict = completes_unreceived(data, from, request.count("patience_us") * 1e-6) ? "e" : "r";
    }
  }
  std::string all;
  for (const Finding& finding : gather_distinct(verdict)) all += finding.what.data();
  reply("result protocols=" + all);
}

void report_settings(const Request& request) {
  std::ostringstream settings;
  bool readable = true;
  for (const auto& name : split(request.text("variables"), ',')) {
    const char* value = std::getenv(name.c_str());
    settings << name << '=' << (value != nullptr ? value : "") << '\n';
  }
  for (const auto& name : split(request.text("files"), ',')) {
    const char* path = std::getenv(name.c_str());
    const std::ifstream file(path != nullptr ? path : "");
    readable = readable && file.good();
    settings << file.rdbuf();
  }
  bool as_expected = true;
  for (const auto& assignment : split(request.text("expected"), ';')) {
    const size_t equals = assignment.find('=');
    const char* value = std::getenv(assignment.substr(0, equals).c_str());
    as_expected = as_expected && value != nullptr && value == assignment.substr(equals + 1);
  }
  const std::string mine =
      "settings=" + std::to_string(static_cast<std::int64_t>(fingerprint(settings.str()))) +
      " readable=" + (readable ? "1" : "0") + " expected=" + (as_expected ? "1" : "0");
  for (const Finding& finding : gather_distinct(mine))
    reply("result " + std::string(finding.what.data()) + " host=" + finding.host.data());
}

}  // namespace worker
