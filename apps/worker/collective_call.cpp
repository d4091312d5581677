#include "collective_call.hpp"

#include <map>

namespace worker {
namespace {

// Small whole numbers, whose sum is exact in any order.
float term(int rank, size_t index) {
  return static_cast<float>(static_cast<size_t>(rank % 3) + index % 5);
}

bool has_counts(const std::string& collective) { return collective.back() == 'v'; }

// Even and odd places make up for each other, so that the mean is the size.
int uneven_count(std::int64_t bytes, int place, int places) {
  const bool has_partner = place / 2 * 2 + 1 < places;
  return static_cast<int>(!has_partner     ? bytes
                          : place % 2 == 0 ? bytes - bytes / 2
                                           : bytes + bytes / 2);
}

}  // namespace

const CollectiveCall::Kind& CollectiveCall::kind_of(std::string_view collective) {
  static const std::map<std::string, Kind> kinds{
      {"allreduce",
       {Data::floats,
        [](const CollectiveCall& op, MPI_Comm comm) {
          op.form_.call(MPI_Allreduce, MPI_Iallreduce, op.send_, op.receive_, op.floats_, MPI_FLOAT,
                        MPI_SUM, comm);
        },
        [](const CollectiveCall& op) { return op.sums_are_right(0, op.floats_); }}},
      // With elements of eight bytes, as doubles have, Open MPI can take another algorithm.
      {"wide_allreduce",
       {Data::floats,
        [](const CollectiveCall& op, MPI_Comm comm) {
          MPI_Allreduce(op.send_, op.receive_, op.floats_ / 2, MPI_C_FLOAT_COMPLEX, MPI_SUM, comm);
        },
        [](const CollectiveCall& op) { return op.sums_are_right(0, op.floats_); }}},
      {"wide_bcast",
       {Data::one_block,
        [](const CollectiveCall& op, MPI_Comm comm) {
          MPI_Bcast(op.rank_ == 0 ? op.send_ : op.receive_, op.bytes_ / 8, MPI_DOUBLE, 0, comm);
        },
        [](const CollectiveCall& op) { return op.rank_ == 0 || op.block_is_right(0, 0, 0); }}},
      {"alltoall",
       {Data::one_block_to_and_from_each,
        [](const CollectiveCall& op, MPI_Comm comm) {
          MPI_Alltoall(op.send_, op.bytes_, MPI_CHAR, op.receive_, op.bytes_, MPI_CHAR, comm);
        },
        [](const CollectiveCall& op) { return op.blocks_are_right(op.rank_); }}},
      {"bcast",
       {Data::one_block,
        [](const CollectiveCall& op, MPI_Comm comm) {
          op.form_.call(MPI_Bcast, MPI_Ibcast, op.rank_ == 0 ? op.send_ : op.receive_, op.bytes_,
                        MPI_CHAR, 0, comm);
        },
        [](const CollectiveCall& op) { return op.rank_ == 0 || op.block_is_right(0, 0, 0); }}},
      {"reduce",
       {Data::floats,
        [](const CollectiveCall& op, MPI_Comm comm) {
          op.form_.call(MPI_Reduce, MPI_Ireduce, op.send_, op.receive_, op.floats_, MPI_FLOAT,
                        MPI_SUM, 0, comm);
        },
        [](const CollectiveCall& op) {
          return op.rank_ != 0 || op.sums_are_right(0, op.floats_);
        }}},
      {"allgather",
       {Data::one_block_from_each,
        [](const CollectiveCall& op, MPI_Comm comm) {
          op.form_.call(MPI_Allgather, MPI_Iallgather, op.send_, op.bytes_, MPI_CHAR, op.receive_,
                        op.bytes_, MPI_CHAR, comm);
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
      {"reduce_scatter_block",
       {Data::floats_for_each,
        [](const CollectiveCall& op, MPI_Comm comm) {
          MPI_Reduce_scatter_block(op.send_, op.receive_, op.floats_, MPI_FLOAT, MPI_SUM, comm);
        },
        [](const CollectiveCall& op) {
          return op.sums_are_right(static_cast<size_t>(op.rank_) * op.floats_, op.floats_);
        }}},
      {"scan",
       {Data::floats,
        [](const CollectiveCall& op, MPI_Comm comm) {
          op.form_.call(MPI_Scan, MPI_Iscan, op.send_, op.receive_, op.floats_, MPI_FLOAT, MPI_SUM,
                        comm);
        },
        [](const CollectiveCall& op) { return op.sums_are_right(0, op.floats_, op.rank_ + 1); }}},
      {"exscan",
       {Data::floats,
        [](const CollectiveCall& op, MPI_Comm comm) {
          op.form_.call(MPI_Exscan, MPI_Iexscan, op.send_, op.receive_, op.floats_, MPI_FLOAT,
                        MPI_SUM, comm);
        },
        [](const CollectiveCall& op) {
          return op.rank_ == 0 || op.sums_are_right(0, op.floats_, op.rank_);
        }}},
      {"gather",
       {Data::one_block_from_each,
        [](const CollectiveCall& op, MPI_Comm comm) {
          MPI_Gather(op.send_, op.bytes_, MPI_CHAR, op.receive_, op.bytes_, MPI_CHAR, 0, comm);
        },
        [](const CollectiveCall& op) { return op.rank_ != 0 || op.blocks_are_right(0); }}},
      {"scatter",
       {Data::one_block_to_each,
        [](const CollectiveCall& op, MPI_Comm comm) {
          MPI_Scatter(op.send_, op.bytes_, MPI_CHAR, op.receive_, op.bytes_, MPI_CHAR, 0, comm);
        },
        [](const CollectiveCall& op) { return op.block_is_right(0, 0, op.rank_); }}},
      {"allgatherv",
       {Data::one_block_from_each,
        [](const CollectiveCall& op, MPI_Comm comm) {
          MPI_Allgatherv(op.send_, op.counts_[op.rank_], MPI_CHAR, op.receive_, op.counts_.data(),
                         op.places_.data(), MPI_CHAR, comm);
        },
        [](const CollectiveCall& op) { return op.blocks_are_right(0); }}},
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
          MPI_Gatherv(op.send_, op.counts_[op.rank_], MPI_CHAR, op.receive_, op.counts_.data(),
                      op.places_.data(), MPI_CHAR, 0, comm);
        },
        [](const CollectiveCall& op) { return op.rank_ != 0 || op.blocks_are_right(0); }}}};
  return kinds.at(std::string(collective));
}

CollectiveCall::CollectiveCall(const std::string& collective, std::int64_t bytes, MPI_Comm comm)
    : Operation(has_counts(collective) ? bytes + bytes / 2 : bytes, comm),
      form_(Form::of(collective)),
      kind_(kind_of(form_.blocking_name(collective))),
      floats_(bytes_ / 4) {
  const Data data = kind_.data;
  const bool exchanges = data == Data::one_block_to_and_from_each;
  const bool to_each = exchanges || data == Data::one_block_to_each;
  const int blocks = to_each || data == Data::floats_for_each ? ranks_ : 1;
  reserve(blocks, exchanges || data == Data::one_block_from_each ? ranks_ : 1);
  for (int rank = 0; rank < ranks_ && has_counts(collective); ++rank) {
    places_.push_back(rank * bytes_);
    counts_.push_back(uneven_count(bytes, exchanges ? (rank + rank_) % ranks_ : rank, ranks_));
  }
  for (int rank = 0; rank < ranks_ && collective == "reduce_scatter"; ++rank) {
    places_.push_back(rank == 0 ? 0 : places_.back() + counts_.back());
    counts_.push_back(floats_ / ranks_ + (rank < floats_ % ranks_ ? 1 : 0));
  }
  if (data != Data::floats && data != Data::floats_for_each) {
    for (int to = 0; to < blocks; ++to) fill_block(to, rank_, to);
    return;
  }
  auto* terms = reinterpret_cast<float*>(send_);
  for (size_t i = 0; i < static_cast<size_t>(floats_) * blocks; ++i) terms[i] = term(rank_, i);
}

bool CollectiveCall::blocks_are_right(int to) const {
  for (int from = 0; from < ranks_; ++from) {
    if (!block_is_right(from, from, to, counts_.empty() ? bytes_ : counts_[from])) return false;
  }
  return true;
}

bool CollectiveCall::sums_are_right(size_t first, size_t count, int ranks) const {
  // The ranks' first terms go 0, 1, 2, 0, 1, 2 and so on.
  const auto base = static_cast<float>(ranks - (ranks % 3 == 0 ? 0 : 1));
  const auto* sums = reinterpret_cast<const float*>(receive_);
  for (size_t i = 0; i < count; ++i) {
    if (sums[i] != base + static_cast<float>(ranks) * term(0, first + i)) return false;
  }
  return true;
}

}  // namespace worker
