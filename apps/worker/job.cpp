#include "job.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <functional>

namespace worker {
namespace {

constexpr int synchronise_tag = 7;
constexpr int gather_tag = 8;
constexpr size_t most_findings = 6;

double reduced(double value, MPI_Op operation, MPI_Comm comm) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, operation, comm, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return value;
}

bool nodes_share_a_kernel(int ranks_on_node) {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  const double mine = fingerprint(boot);
  const bool is_one =
      reduced(mine, MPI_MAX, MPI_COMM_WORLD) == reduced(mine, MPI_MIN, MPI_COMM_WORLD);
  return is_one && !boot.empty() && size_of(MPI_COMM_WORLD) > ranks_on_node;
}

}  // namespace

void take_own_core(int index) {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) CPU_SET(cpu, &allowed);
  sched_setaffinity(0, sizeof allowed, &allowed);
  sched_getaffinity(0, sizeof allowed, &allowed);
  int left = index % CPU_COUNT(&allowed);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed) || left-- != 0) CPU_CLR(cpu, &allowed);
  }
  sched_setaffinity(0, sizeof allowed, &allowed);
}

int rank_in(MPI_Comm comm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

int size_of(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

Placement find_placement() {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  const int local_ranks = size_of(node);
  Placement placement;
  placement.local_rank = rank_in(node);
  MPI_Comm_free(&node);
  placement.shares_kernel = nodes_share_a_kernel(local_ranks);
  // Each node's launcher binds from core 0, so they would all fight over the same cores.
  if (placement.shares_kernel) take_own_core(world_rank());
  placement.nodes =
      static_cast<int>(reduced(placement.local_rank == 0 ? 1 : 0, MPI_SUM, MPI_COMM_WORLD));
  placement.node = world_rank() / local_ranks;
  const bool regular = local_ranks * placement.nodes == size_of(MPI_COMM_WORLD) &&
                       world_rank() % local_ranks == placement.local_rank;
  placement.ranks_per_node = reduce_max(regular ? 0 : 1, MPI_COMM_WORLD) == 0 ? local_ranks : 0;
  return placement;
}

void wait_quietly(MPI_Request& request) {
  const double start = MPI_Wtime();
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;) {
    const double waited = MPI_Wtime() - start;
    if (waited > 2e-4) usleep(static_cast<useconds_t>(std::min(waited * 1e5, 2000.0)));
  }
}

void synchronise(MPI_Comm comm) {
  const int rank = rank_in(comm);
  const int size = size_of(comm);
  for (int distance = 1; distance < size; distance *= 2) {
    MPI_Sendrecv(nullptr, 0, MPI_BYTE, (rank + distance) % size, synchronise_tag, nullptr, 0,
                 MPI_BYTE, (rank - distance + size) % size, synchronise_tag, comm,
                 MPI_STATUS_IGNORE);
  }
}

void reduce_max(std::vector<double>& values, MPI_Comm comm) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_MAX,
                 comm, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

double reduce_max(double value, MPI_Comm comm) { return reduced(value, MPI_MAX, comm); }

std::vector<Finding> gather_distinct(const std::string& what) {
  std::array<Finding, most_findings> found{};
  what.copy(found[0].what.data(), found[0].what.size() - 1);
  gethostname(found[0].host.data(), found[0].host.size() - 1);
  const auto is_unused = [](const Finding& finding) { return finding.what[0] == '\0'; };
  const int rank = world_rank();
  // Up a binomial tree, so that a rank talks to few others and holds few findings.
  for (int distance = 1; distance < size_of(MPI_COMM_WORLD); distance *= 2) {
    if ((rank & distance) != 0) {
      MPI_Send(found.data(), sizeof found, MPI_BYTE, rank - distance, gather_tag, MPI_COMM_WORLD);
      return {};
    }
    if (rank + distance >= size_of(MPI_COMM_WORLD)) continue;
    std::array<Finding, most_findings> theirs{};
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(theirs.data(), sizeof theirs, MPI_BYTE, rank + distance, gather_tag, MPI_COMM_WORLD,
              &request);
    wait_quietly(request);
    for (const Finding& finding : theirs) {
      auto* place = std::find_if(found.begin(), found.end(), [&](const Finding& known) {
        return is_unused(known) || known.what == finding.what;
      });
      if (place != found.end() && is_unused(*place)) *place = finding;
    }
  }
  return {found.begin(), std::find_if(found.begin(), found.end(), is_unused)};
}

std::string gather_text(std::string text) {
  const int rank = world_rank();
  for (int distance = 1; distance < size_of(MPI_COMM_WORLD); distance *= 2) {
    int length = static_cast<int>(text.size());
    if ((rank & distance) != 0) {
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Isend(&length, 1, MPI_INT, rank - distance, gather_tag, MPI_COMM_WORLD, &request);
      wait_quietly(request);
      MPI_Isend(text.data(), length, MPI_CHAR, rank - distance, gather_tag, MPI_COMM_WORLD,
                &request);
      wait_quietly(request);
      return {};
    }
    if (rank + distance >= size_of(MPI_COMM_WORLD)) continue;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&length, 1, MPI_INT, rank + distance, gather_tag, MPI_COMM_WORLD, &request);
    wait_quietly(request);
    text.resize(text.size() + length);
    MPI_Recv(&text[text.size() - length], length, MPI_CHAR, rank + distance, gather_tag,
             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return text;
}

double fingerprint(const std::string& text) {
  return static_cast<double>(std::hash<std::string>{}(text) % (1ULL << 48U));
}

}  // namespace worker
