#include "health.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>

#include "adapters.hpp"

namespace worker {
namespace {

constexpr int health_tag = 13;
constexpr int mebibyte = 1 << 20;
constexpr int most_in_flight = 8;
// Long enough to fill a link, and to outlast a switch's buffers.
constexpr double least_burst_seconds = 3e-3;
// A longer burst is steady enough without a warm-up or a repeat.
constexpr double long_burst_seconds = 0.1;
constexpr int timed_bursts = 3;

std::string node_names() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  const char* in_slurm = std::getenv("SLURMD_NODENAME");
  return std::string("host=") + name.data() + " in_slurm=" + (in_slurm != nullptr ? in_slurm : "");
}

std::string node_addresses() {
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) != 0) return {};
  std::string list;
  for (const ifaddrs* entry = interfaces; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != AF_INET) continue;
    list += std::string(inet_ntoa(reinterpret_cast<sockaddr_in*>(entry->ifa_addr)->sin_addr)) + ",";
  }
  freeifaddrs(interfaces);
  return list;
}

// Seconds per repetition in the best of a few bursts. `slowest` gives all who take part the same
// time, so that they agree on what comes next.
double best_of_bursts(const std::function<void(int count)>& burst,
                      const std::function<double(double)>& slowest) {
  const auto seconds_for = [&](int count) {
    const double start = MPI_Wtime();
    burst(count);
    return slowest(MPI_Wtime() - start);
  };
  int count = 1;
  double best = seconds_for(count);
  if (best > long_burst_seconds) return best;
  for (best = seconds_for(count); best < least_burst_seconds; best = seconds_for(count)) count *= 4;
  for (int i = 1; i < timed_bursts; ++i) best = std::min(best, seconds_for(count));
  note_progress();
  return best / count;
}

void bounce(int peer, int count) {
  const bool starts = world_rank() < peer;
  for (int i = 0; i < 2 * count; ++i) {
    if (starts == (i % 2 == 0))
      MPI_Send(nullptr, 0, MPI_BYTE, peer, health_tag, MPI_COMM_WORLD);
    else
      MPI_Recv(nullptr, 0, MPI_BYTE, peer, health_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

void stream_to(int peer, bool sends, char* buffer, int count) {
  std::array<MPI_Request, most_in_flight> requests{};
  requests.fill(MPI_REQUEST_NULL);
  for (int i = 0; i < count; ++i) {
    const size_t slot = i % most_in_flight;
    MPI_Wait(&requests[slot], MPI_STATUS_IGNORE);
    char* data = buffer + slot * mebibyte;
    if (sends)
      MPI_Isend(data, mebibyte, MPI_BYTE, peer, health_tag, MPI_COMM_WORLD, &requests[slot]);
    else
      MPI_Irecv(data, mebibyte, MPI_BYTE, peer, health_tag, MPI_COMM_WORLD, &requests[slot]);
  }
  MPI_Waitall(most_in_flight, requests.data(), MPI_STATUSES_IGNORE);
}

std::vector<double> link_seconds(int peer, char* buffer) {
  const auto slowest = [peer](double mine) {
    double theirs = 0;
    MPI_Sendrecv(&mine, 1, MPI_DOUBLE, peer, health_tag, &theirs, 1, MPI_DOUBLE, peer, health_tag,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return std::max(mine, theirs);
  };
  // The first messages make the connection.
  bounce(peer, 2);
  const double latency = best_of_bursts([&](int count) { bounce(peer, count); }, slowest) / 2;
  double per_mebibyte = 0;
  for (const bool sends : {world_rank() < peer, world_rank() > peer}) {
    const auto burst = [&](int count) { stream_to(peer, sends, buffer, count); };
    per_mebibyte = std::max(per_mebibyte, best_of_bursts(burst, slowest));
  }
  return {latency, per_mebibyte};
}

std::string result_line(size_t team, std::vector<double> seconds) {
  for (double& time : seconds) time = std::max(time * 1e6, 1e-3);
  return "result team=" + std::to_string(team) + " times=" + comma_list(seconds) + "\n";
}

void reply_from_all(const std::string& mine) {
  for (const auto& line : split(gather_text(mine), '\n')) reply(line);
}

}  // namespace

void HealthBench::report_hosts() const {
  reply_from_all(placement_.local_rank != 0
                     ? ""
                     : "result " + node_names() + " addresses=" + node_addresses() +
                           " shares_kernel=" + (placement_.shares_kernel ? "1" : "0") + "\n");
}

void HealthBench::report_port_errors() const {
  std::string lines;
  for (const auto& [counter, count] : placement_.local_rank == 0 ? port_errors() : PortErrors{}) {
    lines += "result node=" + std::to_string(placement_.node) + " counter=" + counter +
             " count=" + count + "\n";
  }
  reply_from_all(lines);
}

void HealthBench::time_links(const Request& request) {
  const auto teams = split(request.text("teams"), ',');
  std::string result;
  for (size_t team = 0; placement_.local_rank == 0 && team < teams.size(); ++team) {
    const auto ends = split(teams[team], ':');
    for (const int side : {0, 1}) {
      if (std::stoi(ends.at(side)) != placement_.node) continue;
      if (placement_.shares_kernel) take_own_core(side);
      if (request.fields.count("beside") != 0) move_beside(request.text("beside"));
      messages_.resize(size_t{most_in_flight} * mebibyte, 1);
      const int peer = std::stoi(ends.at(1 - side)) * placement_.ranks_per_node;
      const auto seconds = link_seconds(peer, messages_.data());
      if (side == 0) result = result_line(team, seconds);
    }
  }
  reply_from_all(result);
}

void HealthBench::time_nodes(const Request& request) {
  if (node_ == MPI_COMM_NULL)
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node_);
  const auto teams = split(request.text("teams"), ',');
  const auto team = std::find(teams.begin(), teams.end(), std::to_string(placement_.node));
  if (team == teams.end()) return reply_from_all("");
  if (placement_.shares_kernel) take_own_core(placement_.local_rank);
  const size_t bytes = request.number("bytes");
  copies_.resize(2 * bytes, 1);
  const auto slowest = [&](double mine) { return reduce_max(mine, node_); };
  const auto copy = [&](int count) {
    for (int i = 0; i < count; ++i)
      std::memcpy(&copies_[i % 2 * bytes], &copies_[(i + 1) % 2 * bytes], bytes);
  };
  const auto reduce = [&](int count) {
    double value = 0;
    for (int i = 0; i < count; ++i)
      MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, node_);
  };
  synchronise(node_);
  const double mebibytes = static_cast<double>(bytes) * size_of(node_) / mebibyte;
  std::vector<double> seconds{best_of_bursts(copy, slowest) / mebibytes};
  if (request.count("collective") != 0) seconds.push_back(best_of_bursts(reduce, slowest));
  reply_from_all(placement_.local_rank == 0 ? result_line(team - teams.begin(), seconds) : "");
}

}  // namespace worker
