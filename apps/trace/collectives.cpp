#include <numeric>

#include "call_log.hpp"
#include "interpose.hpp"
#include "requests.hpp"

namespace trace {
namespace {

// The arguments by which a call can break an assumption of the level `fast`.
struct Demands {
  MPI_Op operation = MPI_OP_NULL;
  MPI_Datatype reduced = MPI_DATATYPE_NULL;
  bool null_send_type = false;
};

Demands reducing(MPI_Op operation, MPI_Datatype type) { return {operation, type}; }
// For the collectives whose send type tuned reads under a rule. Only where MPI ignores the type
// does a call succeed with a null pointer.
Demands sending(MPI_Datatype type) { return {MPI_OP_NULL, MPI_DATATYPE_NULL, type == nullptr}; }

bool is_shifted(MPI_Datatype type) {
  if (type == nullptr || type == MPI_DATATYPE_NULL) return false;
  MPI_Count lower = 0;
  MPI_Count true_lower = 0;
  MPI_Count extent = 0;
  PMPI_Type_get_extent_x(type, &lower, &extent);
  PMPI_Type_get_true_extent_x(type, &true_lower, &extent);
  return lower != 0 || true_lower != 0;
}

bool commutes(MPI_Op operation) {
  int answer = 1;
  if (operation != MPI_OP_NULL) PMPI_Op_commutative(operation, &answer);
  return answer != 0;
}

void note_demands(const Demands& demands, bool blocking) {
  // Rules do not reach the nonblocking forms.
  if (demands.null_send_type && blocking) recorder.note_null_type();
  if (demands.operation == MPI_OP_NULL) return;
  if (!commutes(demands.operation)) recorder.note_non_commutative();
  // Only a user's operation takes a derived datatype.
  if (is_shifted(demands.reduced)) recorder.note_shifted_reduction();
}

// The arguments that a replay needs and a profile does not.
struct Details {
  int root = 0;
  bool in_place = false;
  // What arrives from each rank. Of a call whose counts are the same on all, only this rank's own
  // is logged.
  const int* counts = nullptr;
  const MPI_Datatype* types = nullptr;
  bool has_many_types = false;
  bool counts_are_shared = false;
};

Details rooted(int root) { return {root}; }
Details from(const void* out) { return {0, out == MPI_IN_PLACE}; }
Details sharing(const int* counts, const MPI_Datatype& type) {
  return {0, false, counts, &type, false, true};
}
Details receiving(const void* out, const int* counts, const MPI_Datatype& type) {
  return {0, out == MPI_IN_PLACE, counts, &type};
}
Details receiving(const void* out, const int* counts, const MPI_Datatype* types) {
  return {0, out == MPI_IN_PLACE, counts, types, true};
}

void log_collective(const char* name, MPI_Comm comm, const Group& group, Bytes bytes,
                    const Demands& demands, const Details& details, MPI_Request request) {
  CollectiveForm form{details.root, details.in_place, !commutes(demands.operation)};
  const auto block = [&](int rank) {
    return bytes_of(details.counts[rank], details.types[details.has_many_types ? rank : 0]);
  };
  if (details.counts_are_shared) {
    bytes = block(group.own_rank);
  } else if (details.counts != nullptr && call_log.is_open()) {
    for (int rank = 0; rank < group.size(); ++rank) form.blocks.push_back(block(rank));
  }
  call_log.collective(name, comm, group, bytes, form, request);
}

// `size` gives the bytes that OSU would print, from arguments that are significant on this rank.
template <typename Call, typename Size>
int collective(const char* name, MPI_Comm comm, const Demands& demands, const Details& details,
               const MPI_Request* request, const Call& call, const Size& size) {
  if (!is_recorded()) return call();
  const Timed done = timed(call);
  if (done.result != MPI_SUCCESS) return done.result;
  const auto lock = recorder.lock();
  recorder.add_time(done.seconds);
  note_demands(demands, request == nullptr);
  const Group* group = recorder.group_of(comm);
  if (group == nullptr || group->own_rank < 0) {
    call_log.other(group == nullptr ? "Too_many_groups" : "Intercommunicator");
    return done.result;
  }
  const Bytes bytes = size(*group);
  if (call_log.is_on()) {
    log_collective(name, comm, *group, bytes, demands, details,
                   request != nullptr ? *request : nullptr);
  }
  if (Tally* tally = recorder.collective(name, request == nullptr, *group, bytes)) {
    ++tally->calls;
    tally->bytes += bytes;
    tally->seconds += done.seconds;
    if (request != nullptr) remember({*request, tally});
  }
  return done.result;
}

Bytes total_bytes(const Group& group, const int* counts, MPI_Datatype type) {
  return bytes_of(std::accumulate(counts, counts + group.size(), Bytes{0}), type);
}

Bytes total_bytes(const Group& group, const int* counts, const MPI_Datatype* types) {
  Bytes total = 0;
  for (int i = 0; i < group.size(); ++i) total += bytes_of(counts[i], types[i]);
  return total;
}

}  // namespace

#define HATMPI_LIST(...) __VA_ARGS__
// Defines the blocking call and its non-blocking twin.
#define HATMPI_COLLECTIVE(name, Name, demands, details, parameters, arguments, bytes) \
  HATMPI_WRAP(Name, HATMPI_LIST parameters) {                                         \
    return collective(                                                                \
        #name, comm, demands, details, nullptr,                                       \
        [&] { return HATMPI_REAL(Name)(HATMPI_LIST arguments); },                     \
        [&]([[maybe_unused]] const Group& group) -> Bytes { return bytes; });         \
  }                                                                                   \
  HATMPI_WRAP(I##name, HATMPI_LIST parameters, MPI_Request* request) {                \
    return collective(                                                                \
        #name, comm, demands, details, request,                                       \
        [&] { return HATMPI_REAL(I##name)(HATMPI_LIST arguments, request); },         \
        [&]([[maybe_unused]] const Group& group) -> Bytes { return bytes; });         \
  }

HATMPI_COLLECTIVE(barrier, Barrier, {}, {}, (MPI_Comm comm), (comm), 0)

HATMPI_COLLECTIVE(bcast, Bcast, {}, rooted(root),
                  (void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm),
                  (buffer, count, type, root, comm), bytes_of(count, type))

HATMPI_COLLECTIVE(reduce, Reduce, reducing(op, type), rooted(root),
                  (const void* out, void* in, int count, MPI_Datatype type, MPI_Op op, int root,
                   MPI_Comm comm),
                  (out, in, count, type, op, root, comm), bytes_of(count, type))

#define HATMPI_REDUCTION(name, Name)                                                       \
  HATMPI_COLLECTIVE(                                                                       \
      name, Name, reducing(op, type), from(out),                                           \
      (const void* out, void* in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm), \
      (out, in, count, type, op, comm), bytes_of(count, type))
HATMPI_REDUCTION(allreduce, Allreduce)
HATMPI_REDUCTION(scan, Scan)
HATMPI_REDUCTION(exscan, Exscan)
HATMPI_REDUCTION(reduce_scatter_block, Reduce_scatter_block)

HATMPI_COLLECTIVE(reduce_scatter, Reduce_scatter, reducing(op, type), sharing(counts, type),
                  (const void* out, void* in, const int* counts, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm),
                  (out, in, counts, type, op, comm), total_bytes(group, counts, type))

#define HATMPI_EXCHANGE(name, Name, demands)                                          \
  HATMPI_COLLECTIVE(name, Name, demands, from(out),                                   \
                    (const void* out, int out_count, MPI_Datatype out_type, void* in, \
                     int in_count, MPI_Datatype in_type, MPI_Comm comm),              \
                    (out, out_count, out_type, in, in_count, in_type, comm),          \
                    bytes_of(in_count, in_type))
HATMPI_EXCHANGE(allgather, Allgather, {})
HATMPI_EXCHANGE(alltoall, Alltoall, sending(out_type))

#define HATMPI_ROOTED(name, Name, bytes)                                              \
  HATMPI_COLLECTIVE(name, Name, sending(out_type), rooted(root),                      \
                    (const void* out, int out_count, MPI_Datatype out_type, void* in, \
                     int in_count, MPI_Datatype in_type, int root, MPI_Comm comm),    \
                    (out, out_count, out_type, in, in_count, in_type, root, comm), bytes)
HATMPI_ROOTED(gather, Gather,
              group.own_rank == root ? bytes_of(in_count, in_type) : bytes_of(out_count, out_type))
HATMPI_ROOTED(scatter, Scatter,
              group.own_rank == root ? bytes_of(out_count, out_type) : bytes_of(in_count, in_type))

HATMPI_COLLECTIVE(gatherv, Gatherv, {}, rooted(root),
                  (const void* out, int count, MPI_Datatype out_type, void* in, const int* counts,
                   const int* offsets, MPI_Datatype in_type, int root, MPI_Comm comm),
                  (out, count, out_type, in, counts, offsets, in_type, root, comm),
                  group.own_rank == root ? bytes_of(counts[root], in_type)
                                         : bytes_of(count, out_type))

HATMPI_COLLECTIVE(scatterv, Scatterv, {}, rooted(root),
                  (const void* out, const int* counts, const int* offsets, MPI_Datatype out_type,
                   void* in, int count, MPI_Datatype in_type, int root, MPI_Comm comm),
                  (out, counts, offsets, out_type, in, count, in_type, root, comm),
                  group.own_rank == root ? bytes_of(counts[root], out_type)
                                         : bytes_of(count, in_type))

HATMPI_COLLECTIVE(allgatherv, Allgatherv, sending(out_type), sharing(counts, in_type),
                  (const void* out, int count, MPI_Datatype out_type, void* in, const int* counts,
                   const int* offsets, MPI_Datatype in_type, MPI_Comm comm),
                  (out, count, out_type, in, counts, offsets, in_type, comm),
                  total_bytes(group, counts, in_type) / group.size())

#define HATMPI_IRREGULAR_EXCHANGE(name, Name, Types)                                              \
  HATMPI_COLLECTIVE(                                                                              \
      name, Name, {}, receiving(out, in_counts, in_types),                                        \
      (const void* out, const int* out_counts, const int* out_offsets, Types out_types, void* in, \
       const int* in_counts, const int* in_offsets, Types in_types, MPI_Comm comm),               \
      (out, out_counts, out_offsets, out_types, in, in_counts, in_offsets, in_types, comm),       \
      total_bytes(group, in_counts, in_types) / group.size())
HATMPI_IRREGULAR_EXCHANGE(alltoallv, Alltoallv, MPI_Datatype)
HATMPI_IRREGULAR_EXCHANGE(alltoallw, Alltoallw, const MPI_Datatype*)

}  // namespace trace
