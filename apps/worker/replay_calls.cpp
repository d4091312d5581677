#include "replay_calls.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <stdexcept>

namespace worker {
namespace {

bool is_a_reduction(const std::string& name) {
  return name.find("reduce") != std::string::npos || name == "scan" || name == "exscan";
}

// Its largest buffer.
size_t room_for(const ReplayStep& step, const ReplayPart& part) {
  static const std::set<std::string> for_each_rank{"allgather", "alltoall", "gather", "scatter",
                                                   "reduce_scatter_block"};
  const auto total = [](const Extents& blocks) {
    return std::accumulate(blocks.counts.begin(), blocks.counts.end(), size_t{0});
  };
  const size_t blocks =
      for_each_rank.count(step.name) > 0 ? size_of(part.communicators[step.channel]) : 1;
  return std::max({blocks * step.bytes, total(step.own), total(step.others)});
}

void combine_bytes(void* in, void* in_out, int* count, MPI_Datatype* type) {
  int size = 0;
  MPI_Type_size(*type, &size);
  for (std::int64_t i = 0; i < std::int64_t{*count} * size; ++i)
    static_cast<char*>(in_out)[i] |= static_cast<const char*>(in)[i];
}

int receive_without_status(void* in, int count, MPI_Datatype type, int peer, int tag,
                           MPI_Comm comm) {
  return MPI_Recv(in, count, type, peer, tag, comm, MPI_STATUS_IGNORE);
}

}  // namespace

ReplayCalls::ReplayCalls(ReplayPart& part)
    : part_(part),
      byte_types_(size_of(part.job), MPI_BYTE),
      requests_(part.steps.size(), MPI_REQUEST_NULL) {
  size_t room = 1;
  for (const ReplayStep& step : part.steps) room = std::max(room, room_for(step, part));
  out_.resize(room);
  in_.resize(room);
  MPI_Op_create(combine_bytes, 0, &non_commutative_);
  for (ReplayStep& step : part.steps) calls_.push_back(prepare(step));
}

void ReplayCalls::complete_the_rest() {
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
}

// For the step that comes next.
template <typename Blocking, typename Immediate, typename... Arguments>
ReplayCalls::Call ReplayCalls::prepared(Blocking blocking, Immediate immediate,
                                        Arguments... arguments) {
  if (!part_.steps[calls_.size()].nonblocking) return [=] { blocking(arguments...); };
  return [=, request = &requests_[calls_.size()]] { immediate(arguments..., request); };
}

ReplayCalls::Call ReplayCalls::prepare(ReplayStep& step) {
  const std::string& name = step.name;
  if (name == "compute") return [] {};
  if (name == "wait")
    return [request = &requests_[step.peer]] { MPI_Wait(request, MPI_STATUS_IGNORE); };
  const auto message = [&](auto blocking, auto immediate, char* buffer) {
    return prepared(blocking, immediate, buffer, step.bytes, MPI_BYTE, step.peer, step.channel,
                    part_.job);
  };
  if (name == "send") return message(MPI_Send, MPI_Isend, out_.data());
  if (name == "ssend") return message(MPI_Ssend, MPI_Issend, out_.data());
  if (name == "receive") return message(receive_without_status, MPI_Irecv, in_.data());
  MPI_Comm comm = part_.communicators[step.channel];
  return is_a_reduction(name) ? prepare_reduction(step, comm) : prepare_movement(step, comm);
}

// The trace has no datatypes, so these are sums of the widest numbers that fit.
ReplayCalls::Call ReplayCalls::prepare_reduction(ReplayStep& step, MPI_Comm comm) {
  std::vector<int>& counts = step.others.counts;
  int width = std::gcd(step.bytes, 8);
  for (const int bytes : counts) width = std::gcd(width, bytes);
  if (width == 2) width = 1;
  for (int& count : counts) count /= width;
  MPI_Datatype type = width == 8 ? MPI_DOUBLE : width == 4 ? MPI_FLOAT : MPI_UNSIGNED_CHAR;
  MPI_Op operation = step.non_commutative ? non_commutative_ : MPI_SUM;
  const void* out = step.in_place ? MPI_IN_PLACE : out_.data();
  const auto reduction = [&](auto blocking, auto immediate, auto count, auto... root) {
    return prepared(blocking, immediate, out, in_.data(), count, type, operation, root..., comm);
  };
  const std::string& name = step.name;
  const int count = step.bytes / width;
  if (name == "allreduce") return reduction(MPI_Allreduce, MPI_Iallreduce, count);
  if (name == "reduce") return reduction(MPI_Reduce, MPI_Ireduce, count, step.peer);
  if (name == "scan") return reduction(MPI_Scan, MPI_Iscan, count);
  if (name == "exscan") return reduction(MPI_Exscan, MPI_Iexscan, count);
  if (name == "reduce_scatter")
    return reduction(MPI_Reduce_scatter, MPI_Ireduce_scatter, counts.data());
  return reduction(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, count);
}

ReplayCalls::Call ReplayCalls::prepare_movement(const ReplayStep& step, MPI_Comm comm) {
  const std::string& name = step.name;
  const void* out = step.in_place ? MPI_IN_PLACE : out_.data();
  char* in = in_.data();
  const int bytes = step.bytes;
  const int root = step.peer;
  const int* counts = step.others.counts.data();
  const int* offsets = step.others.offsets.data();
  const auto even = [&](auto blocking, auto immediate, auto... its_root) {
    return prepared(blocking, immediate, out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, its_root...,
                    comm);
  };
  const auto collecting = [&](auto blocking, auto immediate, auto... its_root) {
    return prepared(blocking, immediate, out, bytes, MPI_BYTE, in, counts, offsets, MPI_BYTE,
                    its_root..., comm);
  };
  const auto exchange = [&](auto blocking, auto immediate, auto types) {
    return prepared(blocking, immediate, out, counts, offsets, types, in, step.own.counts.data(),
                    step.own.offsets.data(), types, comm);
  };
  if (name == "barrier") return prepared(MPI_Barrier, MPI_Ibarrier, comm);
  if (name == "bcast") return prepared(MPI_Bcast, MPI_Ibcast, in, bytes, MPI_BYTE, root, comm);
  if (name == "allgather") return even(MPI_Allgather, MPI_Iallgather);
  if (name == "alltoall") return even(MPI_Alltoall, MPI_Ialltoall);
  if (name == "gather") return even(MPI_Gather, MPI_Igather, root);
  if (name == "scatter") return even(MPI_Scatter, MPI_Iscatter, root);
  if (name == "allgatherv") return collecting(MPI_Allgatherv, MPI_Iallgatherv);
  if (name == "gatherv") return collecting(MPI_Gatherv, MPI_Igatherv, root);
  if (name == "alltoallv") return exchange(MPI_Alltoallv, MPI_Ialltoallv, MPI_BYTE);
  if (name == "alltoallw") return exchange(MPI_Alltoallw, MPI_Ialltoallw, byte_types_.data());
  if (name != "scatterv") throw std::runtime_error("unknown step " + name);
  return prepared(MPI_Scatterv, MPI_Iscatterv, out, counts, offsets, MPI_BYTE, in, bytes, MPI_BYTE,
                  root, comm);
}

}  // namespace worker
