#include "operation.hpp"

#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <numeric>

#include "job.hpp"

namespace worker {
namespace {

// Page-aligned, and kept between sizes so that the adapter's registrations stay valid.
class Buffer {
 public:
  char* holding(size_t bytes) {
    constexpr size_t page = 4096;
    if (bytes >= size_) {
      size_ = (bytes / page + 1) * page;
      memory_.reset();
      memory_.reset(static_cast<char*>(std::aligned_alloc(page, size_)));
      if (!memory_) throw std::bad_alloc();
    }
    return memory_.get();
  }

 private:
  std::unique_ptr<char, decltype(&std::free)> memory_{nullptr, std::free};
  size_t size_ = 0;
};

// Small whole numbers, whose sum is exact in any order.
float term(int rank, size_t index) {
  return static_cast<float>(static_cast<size_t>(rank % 3) + index % 5);
}

char byte_for(int from, int to, size_t index) {
  return static_cast<char>(static_cast<size_t>(from) * 31 + static_cast<size_t>(to) * 7 + index +
                           (index >> 8U));
}

}  // namespace

const Operation::Kind& Operation::kind_of(const std::string& collective) {
  static const std::map<std::string, Kind> kinds{
      {"allreduce",
       {Data::floats,
        [](const Operation& op, MPI_Comm comm) {
          MPI_Allreduce(op.send_, op.receive_, op.floats_, MPI_FLOAT, MPI_SUM, comm);
        },
        [](const Operation& op) { return op.sums_are_right(0, op.floats_); }}},
      {"alltoall",
       {Data::one_block_to_and_from_each,
        [](const Operation& op, MPI_Comm comm) {
          MPI_Alltoall(op.send_, op.bytes_, MPI_CHAR, op.receive_, op.bytes_, MPI_CHAR, comm);
        },
        [](const Operation& op) { return op.blocks_are_right(op.rank_); }}},
      {"bcast",
       {Data::one_block,
        [](const Operation& op, MPI_Comm comm) {
          MPI_Bcast(op.rank_ == 0 ? op.send_ : op.receive_, op.bytes_, MPI_CHAR, 0, comm);
        },
        [](const Operation& op) { return op.rank_ == 0 || op.block_is_right(0, 0, 0); }}},
      {"reduce",
       {Data::floats,
        [](const Operation& op, MPI_Comm comm) {
          MPI_Reduce(op.send_, op.receive_, op.floats_, MPI_FLOAT, MPI_SUM, 0, comm);
        },
        [](const Operation& op) { return op.rank_ != 0 || op.sums_are_right(0, op.floats_); }}},
      {"allgather",
       {Data::one_block_from_each,
        [](const Operation& op, MPI_Comm comm) {
          MPI_Allgather(op.send_, op.bytes_, MPI_CHAR, op.receive_, op.bytes_, MPI_CHAR, comm);
        },
        [](const Operation& op) { return op.blocks_are_right(0); }}},
      {"reduce_scatter",
       {Data::floats,
        [](const Operation& op, MPI_Comm comm) {
          MPI_Reduce_scatter(op.send_, op.receive_, op.shares_.data(), MPI_FLOAT, MPI_SUM, comm);
        },
        [](const Operation& op) {
          return op.sums_are_right(
              std::accumulate(op.shares_.begin(), op.shares_.begin() + op.rank_, size_t{0}),
              op.shares_[op.rank_]);
        }}},
      {"barrier",
       {Data::floats, [](const Operation&, MPI_Comm comm) { MPI_Barrier(comm); },
        [](const Operation&) { return true; }}},
      {"send",
       {Data::one_block, [](const Operation& op, MPI_Comm comm) { op.ping_pong(comm, true); },
        [](const Operation& op) { return op.block_is_right(0, 1 - op.rank_, 0); }}},
      {"isend",
       {Data::one_block, [](const Operation& op, MPI_Comm comm) { op.ping_pong(comm, false); },
        [](const Operation& op) { return op.block_is_right(0, 1 - op.rank_, 0); }}}};
  return kinds.at(collective);
}

Operation::Operation(const std::string& collective, std::int64_t bytes, MPI_Comm comm)
    : kind_(kind_of(collective)),
      rank_(rank_in(comm)),
      ranks_(size_of(comm)),
      bytes_(static_cast<int>(bytes)),
      floats_(bytes_ / 4) {
  static Buffer send_buffer;
  static Buffer receive_buffer;
  const auto size = static_cast<size_t>(bytes);
  const bool to_each = kind_.data == Data::one_block_to_and_from_each;
  receive_bytes_ = to_each || kind_.data == Data::one_block_from_each ? size * ranks_ : size;
  receive_ = receive_buffer.holding(receive_bytes_);
  send_ = send_buffer.holding(to_each ? receive_bytes_ : size);
  for (int rank = 0; rank < ranks_; ++rank)
    shares_.push_back(floats_ / ranks_ + (rank < floats_ % ranks_ ? 1 : 0));
  if (to_each) {
    for (int to = 0; to < ranks_; ++to) fill_block(send_, to, rank_, to);
  } else if (kind_.data != Data::floats) {
    fill_block(send_, 0, rank_, 0);
  } else {
    auto* terms = reinterpret_cast<float*>(send_);
    for (int i = 0; i < floats_; ++i) terms[i] = term(rank_, i);
  }
}

void Operation::fill_block(char* buffer, int block, int from, int to) const {
  const auto size = static_cast<size_t>(bytes_);
  for (size_t i = 0; i < size; ++i) buffer[block * size + i] = byte_for(from, to, i);
}

bool Operation::block_is_right(int block, int from, int to) const {
  const auto size = static_cast<size_t>(bytes_);
  for (size_t i = 0; i < size; ++i) {
    if (receive_[block * size + i] != byte_for(from, to, i)) return false;
  }
  return true;
}

bool Operation::blocks_are_right(int to) const {
  for (int from = 0; from < ranks_; ++from) {
    if (!block_is_right(from, from, to)) return false;
  }
  return true;
}

bool Operation::sums_are_right(size_t first, size_t count) const {
  float base = 0;
  for (int rank = 0; rank < ranks_; ++rank) base += term(rank, 0);
  const auto* sums = reinterpret_cast<const float*>(receive_);
  for (size_t i = 0; i < count; ++i) {
    if (sums[i] != base + static_cast<float>(ranks_) * term(0, first + i)) return false;
  }
  return true;
}

void Operation::ping_pong(MPI_Comm comm, bool blocking) const {
  const int peer = 1 - rank_;
  if (rank_ == 1) MPI_Recv(receive_, bytes_, MPI_CHAR, peer, 0, comm, MPI_STATUS_IGNORE);
  if (blocking) {
    MPI_Send(send_, bytes_, MPI_CHAR, peer, 0, comm);
  } else {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(send_, bytes_, MPI_CHAR, peer, 0, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  if (rank_ == 0) MPI_Recv(receive_, bytes_, MPI_CHAR, peer, 0, comm, MPI_STATUS_IGNORE);
}

bool Operation::gives_right_result(MPI_Comm comm) {
  std::memset(receive_, 0xA5, receive_bytes_);
  run(comm);
  return kind_.is_right(*this);
}

}  // namespace worker
