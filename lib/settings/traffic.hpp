#pragma once

#include "openmpi/collectives.hpp"
#include "settings/thresholds.hpp"

// What jobs do while a launch-time setting is judged. All their ranks are active in each kind.
namespace hatmpi {

// Spelled as the worker's operations. The first six are round trips in pairs, whose partner is on
// the next core, in the other half of the node, or on another node.
enum class Traffic {
  send_near,
  isend_near,
  send_far,
  isend_far,
  send_inter,
  isend_inter,
  halo,
  alltoall_in_groups,
  allreduce_in_rows,
  alltoall_in_columns,
  staggered_halo,
  uneven_far,
  uneven_inter,
  job_start,
  new_communicator,
  allreduce,
  alltoall,
  bcast,
  reduce,
  allgather,
  gather,
  scatter,
  barrier,
  iallreduce,
  ibcast,
  ireduce,
  iallgather,
  iscan,
  iexscan
};
constexpr auto spellings(Traffic) {
  return std::array{"send_near",
                    "isend_near",
                    "send_far",
                    "isend_far",
                    "send_inter",
                    "isend_inter",
                    "halo",
                    "alltoall_in_groups",
                    "allreduce_in_rows",
                    "alltoall_in_columns",
                    "staggered_halo",
                    "uneven_far",
                    "uneven_inter",
                    "job_start",
                    "new_communicator",
                    "allreduce",
                    "alltoall",
                    "bcast",
                    "reduce",
                    "allgather",
                    "gather",
                    "scatter",
                    "barrier",
                    "iallreduce",
                    "ibcast",
                    "ireduce",
                    "iallgather",
                    "iscan",
                    "iexscan"};
}
// For a sentence, such as "a halo exchange".
std::string describe(Traffic traffic);

// Nothing for the pairs and the exchanges.
std::optional<Collective> collective_of(Traffic traffic);
// The same for any of the worker's operations, such as "staggered_bcast_in_rows".
std::optional<Collective> collective_in(std::string operation);
// What every job pays, whichever calls it makes.
inline constexpr std::array overheads{Traffic::job_start, Traffic::new_communicator};
inline bool is_nonblocking_collective(Traffic traffic) { return traffic >= Traffic::iallreduce; }
// Nothing where Open MPI has no parameter for the nonblocking form's algorithm.
std::optional<Traffic> nonblocking_traffic(Collective collective);

// Within a node, these are the pairs that reach across its sockets.
Traffic pairs_on(Path path, Send send);
inline Traffic uneven_on(Path path) {
  return path == Path::intra ? Traffic::uneven_far : Traffic::uneven_inter;
}
// The columns of the squarest grid of that many ranks. Rows are no shorter.
int ranks_in_column(int ranks);

struct TrafficPoint {
  Shape job;
  Traffic traffic{};
  Bytes bytes = 0;
  // The traffic runs on the job's first nodes only. Zero is all of them.
  int first_nodes = 0;

  // On a grid, those of one row or column.
  int ranks() const;
  auto operator<=>(const TrafficPoint&) const = default;
};

// What a rank sends in one call.
Bytes bytes_sent(const TrafficPoint& point);

// The jobs in which settings for a layout are tried: all nodes at each density, the densest first.
std::vector<Shape> jobs_of(const Layout& layout);
// The mean over those, which a launch's traffic grows with.
double raced_ranks_per_node(const Layout& layout);

}  // namespace hatmpi
