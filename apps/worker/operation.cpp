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

Operation::Operation(const std::string& collective, std::int64_t bytes, MPI_Comm comm)
    : rank_(rank_in(comm)),
      ranks_(size_of(comm)),
      bytes_(static_cast<int>(bytes)),
      floats_(bytes_ / 4) {
  static const std::map<std::string, Kind> kinds{
      {"allreduce", Kind::allreduce}, {"alltoall", Kind::alltoall},
      {"bcast", Kind::bcast},         {"reduce", Kind::reduce},
      {"allgather", Kind::allgather}, {"reduce_scatter", Kind::reduce_scatter},
      {"barrier", Kind::barrier},     {"send", Kind::send},
      {"isend", Kind::isend}};
  static Buffer send_buffer;
  static Buffer receive_buffer;
  kind_ = kinds.at(collective);
  const auto size = static_cast<size_t>(bytes);
  receive_bytes_ = kind_ == Kind::alltoall || kind_ == Kind::allgather ? size * ranks_ : size;
  receive_ = receive_buffer.holding(receive_bytes_);
  send_ = send_buffer.holding(kind_ == Kind::alltoall ? receive_bytes_ : size);
  for (int rank = 0; rank < ranks_; ++rank)
    shares_.push_back(floats_ / ranks_ + (rank < floats_ % ranks_ ? 1 : 0));
  if (kind_ == Kind::alltoall) {
    for (int to = 0; to < ranks_; ++to) fill_block(send_, to, rank_, to);
  } else if (kind_ == Kind::allgather || kind_ == Kind::bcast || kind_ == Kind::send ||
             kind_ == Kind::isend) {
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

bool Operation::sums_are_right(size_t first, size_t count) const {
  float base = 0;
  for (int rank = 0; rank < ranks_; ++rank) base += term(rank, 0);
  const auto* sums = reinterpret_cast<const float*>(receive_);
  for (size_t i = 0; i < count; ++i) {
    if (sums[i] != base + static_cast<float>(ranks_) * term(0, first + i)) return false;
  }
  return true;
}

void Operation::ping_pong(MPI_Comm comm) {
  const int peer = 1 - rank_;
  if (rank_ == 1) MPI_Recv(receive_, bytes_, MPI_CHAR, peer, 0, comm, MPI_STATUS_IGNORE);
  if (kind_ == Kind::send) {
    MPI_Send(send_, bytes_, MPI_CHAR, peer, 0, comm);
  } else {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(send_, bytes_, MPI_CHAR, peer, 0, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  if (rank_ == 0) MPI_Recv(receive_, bytes_, MPI_CHAR, peer, 0, comm, MPI_STATUS_IGNORE);
}

void Operation::run(MPI_Comm comm) {
  switch (kind_) {
    case Kind::send:
    case Kind::isend:
      ping_pong(comm);
      break;
    case Kind::allreduce:
      MPI_Allreduce(send_, receive_, floats_, MPI_FLOAT, MPI_SUM, comm);
      break;
    case Kind::alltoall:
      MPI_Alltoall(send_, bytes_, MPI_CHAR, receive_, bytes_, MPI_CHAR, comm);
      break;
    case Kind::bcast:
      MPI_Bcast(rank_ == 0 ? send_ : receive_, bytes_, MPI_CHAR, 0, comm);
      break;
    case Kind::reduce:
      MPI_Reduce(send_, receive_, floats_, MPI_FLOAT, MPI_SUM, 0, comm);
      break;
    case Kind::allgather:
      MPI_Allgather(send_, bytes_, MPI_CHAR, receive_, bytes_, MPI_CHAR, comm);
      break;
    case Kind::reduce_scatter:
      MPI_Reduce_scatter(send_, receive_, shares_.data(), MPI_FLOAT, MPI_SUM, comm);
      break;
    case Kind::barrier:
      MPI_Barrier(comm);
      break;
  }
}

bool Operation::gives_right_result(MPI_Comm comm) {
  std::memset(receive_, 0xA5, receive_bytes_);
  run(comm);
  switch (kind_) {
    case Kind::allreduce:
      return sums_are_right(0, floats_);
    case Kind::reduce:
      return rank_ != 0 || sums_are_right(0, floats_);
    case Kind::reduce_scatter:
      return sums_are_right(std::accumulate(shares_.begin(), shares_.begin() + rank_, size_t{0}),
                            shares_[rank_]);
    case Kind::bcast:
      return rank_ == 0 || block_is_right(0, 0, 0);
    case Kind::send:
    case Kind::isend:
      return block_is_right(0, 1 - rank_, 0);
    case Kind::barrier:
      return true;
    case Kind::alltoall:
    case Kind::allgather:
      break;
  }
  for (int from = 0; from < ranks_; ++from) {
    if (!block_is_right(from, from, kind_ == Kind::alltoall ? rank_ : 0)) return false;
  }
  return true;
}

}  // namespace worker
