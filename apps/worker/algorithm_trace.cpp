#include "algorithm_trace.hpp"

#include <dlfcn.h>

#include <array>
#include <string>

namespace {

MPI_Comm watched = nullptr;

std::string& seen() {
  static std::string names;
  return names;
}

void note_call(const char* name) {
  if (("," + seen() + ",").find(std::string(",") + name + ",") != std::string::npos) return;
  seen() += (seen().empty() ? "" : ",") + std::string(name);
}

// Every argument of these functions is an integer or a pointer, and none has more than twelve.
using Word = void*;
using AnyFunction = int (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

}  // namespace

void hatmpi_trace_begin(MPI_Comm comm) {
  seen().clear();
  watched = comm;
}

const char* hatmpi_trace_end() {
  watched = nullptr;
  return seen().c_str();
}

#define HATMPI_TRACE_AS(name, shown, comm)                                                      \
  extern "C" __attribute__((no_sanitize("address"))) int ompi_coll_base_##name(                 \
      Word a0, Word a1, Word a2, Word a3, Word a4, Word a5, Word a6, Word a7, Word a8, Word a9, \
      Word a10, Word a11) {                                                                     \
    static const auto real =                                                                    \
        reinterpret_cast<AnyFunction>(dlsym(RTLD_NEXT, "ompi_coll_base_" #name));               \
    if ((comm) == watched) note_call(#shown);                                                   \
    return real(a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11);                              \
  }
#define HATMPI_TRACE(name, comm) HATMPI_TRACE_AS(name, name, comm)

// A static libmpi has these names already, and nothing can stand in front of them.
#ifndef HATMPI_STATIC_LIBMPI
HATMPI_TRACE(allgather_intra_basic_linear, a6)
HATMPI_TRACE(allgather_intra_bruck, a6)
HATMPI_TRACE_AS(allgather_direct_messaging, allgather_intra_direct_messaging, a6)
HATMPI_TRACE(allgather_intra_k_bruck, a6)
HATMPI_TRACE(allgather_intra_neighborexchange, a6)
HATMPI_TRACE(allgather_intra_recursivedoubling, a6)
HATMPI_TRACE(allgather_intra_ring, a6)
HATMPI_TRACE(allgather_intra_sparbit, a6)
HATMPI_TRACE(allgather_intra_two_procs, a6)
HATMPI_TRACE(allgatherv_intra_basic_default, a7)
HATMPI_TRACE(allgatherv_intra_bruck, a7)
HATMPI_TRACE(allgatherv_intra_neighborexchange, a7)
HATMPI_TRACE(allgatherv_intra_ring, a7)
HATMPI_TRACE(allgatherv_intra_sparbit, a7)
HATMPI_TRACE(allgatherv_intra_two_procs, a7)
HATMPI_TRACE(allreduce_intra_allgather_reduce, a5)
HATMPI_TRACE(allreduce_intra_basic_linear, a5)
HATMPI_TRACE(allreduce_intra_nonoverlapping, a5)
HATMPI_TRACE(allreduce_intra_recursivedoubling, a5)
HATMPI_TRACE(allreduce_intra_redscat_allgather, a5)
HATMPI_TRACE(allreduce_intra_ring, a5)
HATMPI_TRACE(allreduce_intra_ring_segmented, a5)
HATMPI_TRACE(alltoall_intra_basic_linear, a6)
HATMPI_TRACE(alltoall_intra_bruck, a6)
HATMPI_TRACE(alltoall_intra_linear_sync, a6)
HATMPI_TRACE(alltoall_intra_pairwise, a6)
HATMPI_TRACE(alltoall_intra_two_procs, a6)
HATMPI_TRACE(alltoallv_intra_basic_linear, a8)
HATMPI_TRACE(alltoallv_intra_pairwise, a8)
HATMPI_TRACE(barrier_intra_basic_linear, a0)
HATMPI_TRACE(barrier_intra_bruck, a0)
HATMPI_TRACE(barrier_intra_doublering, a0)
HATMPI_TRACE(barrier_intra_recursivedoubling, a0)
HATMPI_TRACE(barrier_intra_tree, a0)
HATMPI_TRACE(barrier_intra_two_procs, a0)
HATMPI_TRACE(bcast_intra_basic_linear, a4)
HATMPI_TRACE(bcast_intra_binomial, a4)
HATMPI_TRACE(bcast_intra_bintree, a4)
HATMPI_TRACE(bcast_intra_chain, a4)
HATMPI_TRACE(bcast_intra_knomial, a4)
HATMPI_TRACE(bcast_intra_pipeline, a4)
HATMPI_TRACE(bcast_intra_scatter_allgather, a4)
HATMPI_TRACE(bcast_intra_scatter_allgather_ring, a4)
HATMPI_TRACE(bcast_intra_split_bintree, a4)
HATMPI_TRACE(gather_intra_basic_linear, a7)
HATMPI_TRACE(gather_intra_binomial, a7)
HATMPI_TRACE(gather_intra_linear_sync, a7)
HATMPI_TRACE(reduce_intra_basic_linear, a6)
HATMPI_TRACE(reduce_intra_binary, a6)
HATMPI_TRACE(reduce_intra_binomial, a6)
HATMPI_TRACE(reduce_intra_chain, a6)
HATMPI_TRACE(reduce_intra_in_order_binary, a6)
HATMPI_TRACE(reduce_intra_knomial, a6)
HATMPI_TRACE(reduce_intra_pipeline, a6)
HATMPI_TRACE(reduce_intra_redscat_gather, a6)
HATMPI_TRACE(reduce_scatter_intra_basic_recursivehalving, a5)
HATMPI_TRACE(reduce_scatter_intra_butterfly, a5)
HATMPI_TRACE(reduce_scatter_intra_nonoverlapping, a5)
HATMPI_TRACE(reduce_scatter_intra_ring, a5)
HATMPI_TRACE_AS(reduce_scatter_block_basic_linear, reduce_scatter_block_intra_basic_linear, a5)
HATMPI_TRACE(reduce_scatter_block_intra_butterfly, a5)
HATMPI_TRACE(reduce_scatter_block_intra_recursivedoubling, a5)
HATMPI_TRACE(reduce_scatter_block_intra_recursivehalving, a5)
HATMPI_TRACE(scatter_intra_basic_linear, a7)
HATMPI_TRACE(scatter_intra_binomial, a7)
HATMPI_TRACE(scatter_intra_linear_nb, a7)
#endif

extern "C" int ucc_collective_post(Word request) {
  // Open MPI may have loaded UCC where RTLD_NEXT does not look.
  static const auto real = reinterpret_cast<int (*)(Word)>(
      dlsym(dlopen("libucc.so.1", RTLD_NOW | RTLD_NOLOAD), "ucc_collective_post"));
  if (watched != nullptr) note_call("ucc");
  return real(request);
}
