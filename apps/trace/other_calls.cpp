// Calls that can take long and that no setting of ours affects. They count as time in MPI.
#include "interpose.hpp"
#include "recorder.hpp"

// The assembler names get around the prototypes in mpi.h.
#define HATMPI_TIME(name)                                                                   \
  __attribute__((visibility("default"))) int timed_##name(HATMPI_WORDS) asm("PMPI_" #name); \
  int timed_##name(HATMPI_WORDS) {                                                          \
    static const auto real =                                                                \
        reinterpret_cast<int (*)(HATMPI_WORDS)>(dlsym(RTLD_NEXT, "PMPI_" #name));           \
    return count_time([&] { return real(HATMPI_PASS_WORDS); });                             \
  }                                                                                         \
  __attribute__((visibility("default"), alias("PMPI_" #name))) int public_##name(           \
      HATMPI_WORDS) asm("MPI_" #name);

namespace trace {

HATMPI_TIME(Probe)
HATMPI_TIME(Mprobe)
HATMPI_TIME(Mrecv)
HATMPI_TIME(Comm_dup)
HATMPI_TIME(Comm_dup_with_info)
HATMPI_TIME(Comm_split)
HATMPI_TIME(Comm_split_type)
HATMPI_TIME(Comm_create)
HATMPI_TIME(Comm_create_group)
HATMPI_TIME(Cart_create)
HATMPI_TIME(Cart_sub)
HATMPI_TIME(Dist_graph_create)
HATMPI_TIME(Dist_graph_create_adjacent)
HATMPI_TIME(Intercomm_create)
HATMPI_TIME(Intercomm_merge)
HATMPI_TIME(Neighbor_allgather)
HATMPI_TIME(Neighbor_allgatherv)
HATMPI_TIME(Neighbor_alltoall)
HATMPI_TIME(Neighbor_alltoallv)
HATMPI_TIME(Neighbor_alltoallw)
HATMPI_TIME(Win_create)
HATMPI_TIME(Win_allocate)
HATMPI_TIME(Win_allocate_shared)
HATMPI_TIME(Win_free)
HATMPI_TIME(Win_fence)
HATMPI_TIME(Win_start)
HATMPI_TIME(Win_complete)
HATMPI_TIME(Win_wait)
HATMPI_TIME(Win_lock)
HATMPI_TIME(Win_unlock)
HATMPI_TIME(Win_lock_all)
HATMPI_TIME(Win_unlock_all)
HATMPI_TIME(Win_flush)
HATMPI_TIME(Win_flush_all)
HATMPI_TIME(Put)
HATMPI_TIME(Get)
HATMPI_TIME(Accumulate)
HATMPI_TIME(Get_accumulate)
HATMPI_TIME(Fetch_and_op)
HATMPI_TIME(Compare_and_swap)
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

}  // namespace trace
