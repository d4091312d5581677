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

// Each node's launcher binds from core 0, so nodes on one kernel would fight over the same cores.
void spread_over_shared_kernel(int ranks_on_node) {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  const auto boots = gather_texts(boot, 40, MPI_COMM_WORLD);
  if (boot.empty() || std::count(boots.begin(), boots.end(), boot) <= ranks_on_node) return;
  take_own_core(static_cast<int>(std::count(boots.begin(), boots.begin() + world_rank(), boot)));
}

}  // namespace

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
  spread_over_shared_kernel(local_ranks);
  const auto leaders = gather_texts(placement.local_rank == 0 ? "1" : "", 2, MPI_COMM_WORLD);
  placement.nodes = static_cast<int>(std::count(leaders.begin(), leaders.end(), "1"));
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

double reduce_max(double value, MPI_Comm comm) {
  std::vector<double> values{value};
  reduce_max(values, comm);
  return values[0];
}

std::vector<std::string> gather_texts(const std::string& text, size_t width, MPI_Comm comm) {
  std::string mine = text.substr(0, width - 1);
  mine.resize(width);
  std::string all(width * size_of(comm), '\0');
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallgather(mine.data(), static_cast<int>(width), MPI_CHAR, all.data(),
                 static_cast<int>(width), MPI_CHAR, comm, &request);
  wait_quietly(request);
  std::vector<std::string> texts;
  for (size_t start = 0; start < all.size(); start += width) texts.emplace_back(&all[start]);
  return texts;
}

double fingerprint(const std::string& text) {
  return static_cast<double>(std::hash<std::string>{}(text) % (1ULL << 48U));
}

}  // namespace worker
