#include "collective_call.hpp"

#include <map>

namespace worker {
namespace {

// Small whole numbers, whose sum is exact in any order.
float term(int rank, size_t index) {
  return static_cast<float>(static_cast<size_t>(rank % 3) + index % 5);
}

}  // namespace

const CollectiveCall::Kind& CollectiveCall::kind_of(const std::string& collective) {
  static const std::map<std::string, Kind> kinds{
      {"allreduce",
       {Data::floats,
        [](const CollectiveCall& op, MPI_Comm comm) {
          MPI_Allreduce(op.send_, op.receive_, op.floats_, MPI_FLOAT, MPI_SUM, comm);
        },
        [](const CollectiveCall& op) { return op.sums_are_right(0, op.floats_); }}},
      {"alltoall",
       {Data::one_block_to_and_from_each,
        [](const CollectiveCall& op, MPI_Comm comm) {
          MPI_Alltoall(op.send_, op.bytes_, MPI_CHAR, op.receive_, op.bytes_, MPI_CHAR, comm);
        },
        [](const CollectiveCall& op) { return op.blocks_are_right(op.rank_); }}},
      {"bcast",
       {Data::one_block,
        [](const CollectiveCall& op, MPI_Comm comm) {
          MPI_Bcast(op.rank_ == 0 ? op.send_ : op.receive_, op.bytes_, MPI_CHAR, 0, comm);
        },
        [](const CollectiveCall& op) { return op.rank_ == 0 || op.block_is_right(0, 0, 0); }}},
      {"reduce",
       {Data::floats,
        [](const CollectiveCall& op, MPI_Comm comm) {
          MPI_Reduce(op.send_, op.receive_, op.floats_, MPI_FLOAT, MPI_SUM, 0, comm);
        },
        [](const CollectiveCall& op) {
          return op.rank_ != 0 || op.sums_are_right(0, op.floats_);
        }}},
      {"allgather",
       {Data::one_block_from_each,
        [](const CollectiveCall& op, MPI_Comm comm) {
          MPI_Allgather(op.send_, op.bytes_, MPI_CHAR, op.receive_, op.bytes_, MPI_CHAR, comm);
        },
        [](const CollectiveCall& op) { return op.blocks_are_right(0); }}},
      {"reduce_scatter",
       {Data::floats,
        [](const CollectiveCall& op, MPI_Comm comm) {
          MPI_Reduce_scatter(op.send_, op.receive_, op.counts_.data(), MPI_FLOAT, MPI_SUM, comm);
        },
        [](const CollectiveCall& op) {
          return op.sums_are_right(op.places_[op.rank_], op.counts_[op.rank_]);
        }}},
      {"barrier",
       {Data::floats, [](const CollectiveCall&, MPI_Comm comm) { MPI_Barrier(comm); },
        [](const CollectiveCall&) { return true; }}},
      {"iallreduce",
       {Data::floats,
        [](const CollectiveCall& op, MPI_Comm comm) {
          MPI_Request request = MPI_REQUEST_NULL;
          MPI_Iallreduce(op.send_, op.receive_, op.floats_, MPI_FLOAT, MPI_SUM, comm, &request);
          MPI_Wait(&request, MPI_STATUS_IGNORE);
        },
        [](const CollectiveCall& op) { return op.sums_are_right(0, op.floats_); }}},
      {"alltoallv",
       {Data::one_block_to_and_from_each,
        [](const CollectiveCall& op, MPI_Comm comm) {
          MPI_Alltoallv(op.send_, op.counts_.data(), op.places_.data(), MPI_CHAR, op.receive_,
                        op.counts_.data(), op.places_.data(), MPI_CHAR, comm);
        },
        [](const CollectiveCall& op) { return op.blocks_are_right(op.rank_); }}},
      {"gatherv",
       {Data::one_block_from_each,
        [](const CollectiveCall& op, MPI_Comm comm) {
          MPI_Gatherv(op.send_, op.bytes_, MPI_CHAR, op.receive_, op.counts_.data(),
                      op.places_.data(), MPI_CHAR, 0, comm);
        },
        [](const CollectiveCall& op) { return op.rank_ != 0 || op.blocks_are_right(0); }}}};
  return kinds.at(collective);
}

CollectiveCall::CollectiveCall(const std::string& collective, std::int64_t bytes, MPI_Comm comm)
    : Operation(bytes, comm), kind_(kind_of(collective)), floats_(bytes_ / 4) {
  const bool to_each = kind_.data == Data::one_block_to_and_from_each;
  reserve(to_each ? ranks_ : 1, to_each || kind_.data == Data::one_block_from_each ? ranks_ : 1);
  const bool shares_floats = collective == "reduce_scatter";
  for (int rank = 0; rank < ranks_ && (shares_floats || collective.back() == 'v'); ++rank) {
    places_.push_back(rank == 0 ? 0 : places_.back() + counts_.back());
    counts_.push_back(shares_floats ? floats_ / ranks_ + (rank < floats_ % ranks_ ? 1 : 0)
                                    : bytes_);
  }
  if (to_each) {
    for (int to = 0; to < ranks_; ++to) fill_block(to, rank_, to);
  } else if (kind_.data != Data::floats) {
    fill_block(0, rank_, 0);
  } else {
    auto* terms = reinterpret_cast<float*>(send_);
    for (int i = 0; i < floats_; ++i) terms[i] = term(rank_, i);
  }
}

bool CollectiveCall::blocks_are_right(int to) const {
  for (int from = 0; from < ranks_; ++from) {
    if (!block_is_right(from, from, to)) return false;
  }
  return true;
}

bool CollectiveCall::sums_are_right(size_t first, size_t count) const {
  // The ranks' first terms go 0, 1, 2, 0, 1, 2 and so on.
  const auto base = static_cast<float>(ranks_ - (ranks_ % 3 == 0 ? 0 : 1));
  const auto* sums = reinterpret_cast<const float*>(receive_);
  for (size_t i = 0; i < count; ++i) {
    if (sums[i] != base + static_cast<float>(ranks_) * term(0, first + i)) return false;
  }
  return true;
}

}  // namespace worker
