// Calls that can take long and that tuning does not aim at. All count as time in MPI, and neighbour
// collectives and one-sided calls get a row each.
#include "buffering_log.hpp"
#include "call_log.hpp"
#include "interpose.hpp"
#include "requests.hpp"

namespace trace {
namespace {

struct OtherCall {
  const char* name;
  bool has_row = false;
  bool receives = false;
  // Where it returns a request or a communicator, if it does.
  const void* request = nullptr;
  const void* communicator = nullptr;
};

template <typename Call>
int count_time(const OtherCall& other, const Call& call) {
  if (!is_recorded()) return call();
  const Timed done = timed(call);
  const auto lock = recorder.lock();
  recorder.add_time(done.seconds);
  call_log.other(other.name);
  if (other.receives) buffering_log.posted(BufferingLog::anyone);
  if (done.result != MPI_SUCCESS) return done.result;
  if (other.communicator != nullptr)
    call_log.created(*static_cast<const MPI_Comm*>(other.communicator));
  if (!other.has_row) return done.result;
  Tally& tally = recorder.other_call(other.name);
  ++tally.calls;
  tally.seconds += done.seconds;
  if (other.request != nullptr) remember({*static_cast<const MPI_Request*>(other.request), &tally});
  return done.result;
}

}  // namespace

// The assembler names get around the prototypes in mpi.h.
#define HATMPI_COUNT(name, ...)                                                             \
  __attribute__((visibility("default"))) int timed_##name(HATMPI_WORDS) asm("PMPI_" #name); \
  int timed_##name(HATMPI_WORDS) {                                                          \
    static const auto real =                                                                \
        reinterpret_cast<int (*)(HATMPI_WORDS)>(dlsym(RTLD_NEXT, "PMPI_" #name));           \
    return count_time({#name, __VA_ARGS__}, [&] { return real(HATMPI_PASS_WORDS); });       \
  }                                                                                         \
  __attribute__((visibility("default"), alias("PMPI_" #name))) int public_##name(           \
      HATMPI_WORDS) asm("MPI_" #name);
#define HATMPI_TIME(name) HATMPI_COUNT(name, false)
#define HATMPI_RECEIVE(name) HATMPI_COUNT(name, false, true)
#define HATMPI_ROW(name) HATMPI_COUNT(name, true)
// `request` and `communicator` are the one of HATMPI_WORDS in which the call returns that.
#define HATMPI_STARTED_ROW(name, request) HATMPI_COUNT(name, true, false, request)
#define HATMPI_CREATE(name, communicator) HATMPI_COUNT(name, false, false, nullptr, communicator)

HATMPI_RECEIVE(Isendrecv)
HATMPI_RECEIVE(Isendrecv_replace)

HATMPI_CREATE(Comm_dup, b)
HATMPI_CREATE(Comm_dup_with_info, c)
HATMPI_CREATE(Comm_split, d)
HATMPI_CREATE(Comm_split_type, e)
HATMPI_CREATE(Comm_create, c)
HATMPI_CREATE(Comm_create_group, d)
HATMPI_CREATE(Cart_create, f)
HATMPI_CREATE(Cart_sub, c)
HATMPI_CREATE(Dist_graph_create, i)
HATMPI_CREATE(Dist_graph_create_adjacent, j)
HATMPI_CREATE(Intercomm_merge, c)

HATMPI_TIME(Probe)
HATMPI_TIME(Intercomm_create)
HATMPI_TIME(File_open)
HATMPI_TIME(File_close)
HATMPI_TIME(File_sync)
HATMPI_TIME(File_set_view)
HATMPI_TIME(File_read)
HATMPI_TIME(File_read_all)
HATMPI_TIME(File_read_at)
HATMPI_TIME(File_read_at_all)
HATMPI_TIME(File_write)
HATMPI_TIME(File_write_all)
HATMPI_TIME(File_write_at)
HATMPI_TIME(File_write_at_all)

HATMPI_ROW(Neighbor_allgather)
HATMPI_ROW(Neighbor_allgatherv)
HATMPI_ROW(Neighbor_alltoall)
HATMPI_ROW(Neighbor_alltoallv)
HATMPI_ROW(Neighbor_alltoallw)
HATMPI_ROW(Win_create)
HATMPI_ROW(Win_allocate)
HATMPI_ROW(Win_allocate_shared)
HATMPI_ROW(Win_free)
HATMPI_ROW(Win_fence)
HATMPI_ROW(Win_start)
HATMPI_ROW(Win_complete)
HATMPI_ROW(Win_wait)
HATMPI_ROW(Win_lock)
HATMPI_ROW(Win_unlock)
HATMPI_ROW(Win_lock_all)
HATMPI_ROW(Win_unlock_all)
HATMPI_ROW(Win_flush)
HATMPI_ROW(Win_flush_all)
HATMPI_ROW(Put)
HATMPI_ROW(Get)
HATMPI_ROW(Accumulate)
HATMPI_ROW(Get_accumulate)
HATMPI_ROW(Fetch_and_op)
HATMPI_ROW(Compare_and_swap)
HATMPI_ROW(Win_post)
HATMPI_ROW(Win_flush_local)
HATMPI_ROW(Win_flush_local_all)

HATMPI_STARTED_ROW(Ineighbor_allgather, h)
HATMPI_STARTED_ROW(Ineighbor_allgatherv, i)
HATMPI_STARTED_ROW(Ineighbor_alltoall, h)
HATMPI_STARTED_ROW(Ineighbor_alltoallv, j)
HATMPI_STARTED_ROW(Ineighbor_alltoallw, j)
HATMPI_STARTED_ROW(Rput, i)
HATMPI_STARTED_ROW(Rget, i)
HATMPI_STARTED_ROW(Raccumulate, j)
HATMPI_STARTED_ROW(Rget_accumulate, m)

}  // namespace trace
