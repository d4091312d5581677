#include "exchange.hpp"

#include <array>

namespace worker {
namespace {

// Pairs each of the first half of `count` places with one of the second. The last of an odd count
// gets itself.
int opposite_of(int place, int count) {
  const int half = count / 2;
  if (place >= 2 * half) return place;
  return place < half ? place + half : place - half;
}

int partner_of(int rank, int ranks, int ranks_per_node, const std::string& name) {
  const std::string where = name.substr(name.find('_') + 1);
  int node = rank / ranks_per_node;
  int local = rank % ranks_per_node;
  if (where == "inter") node = opposite_of(node, ranks / ranks_per_node);
  if (where == "far") local = opposite_of(local, ranks_per_node);
  if (where == "near" && (local ^ 1) < ranks_per_node) local ^= 1;
  const int other = node * ranks_per_node + local;
  return other == rank ? MPI_PROC_NULL : other;
}

}  // namespace

Pairs::Pairs(const std::string& name, std::int64_t bytes, MPI_Comm comm, int ranks_per_node)
    : Operation(bytes, comm),
      blocking_(name[0] == 's'),
      partner_(partner_of(rank_, ranks_, ranks_per_node, name)) {
  reserve(1, 1);
  fill_block(0, rank_, 0);
}

void Pairs::run(MPI_Comm comm) const {
  const bool starts = rank_ < partner_;
  if (!starts) MPI_Recv(receive_, bytes_, MPI_CHAR, partner_, 0, comm, MPI_STATUS_IGNORE);
  if (blocking_) {
    MPI_Send(send_, bytes_, MPI_CHAR, partner_, 0, comm);
  } else {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(send_, bytes_, MPI_CHAR, partner_, 0, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  if (starts) MPI_Recv(receive_, bytes_, MPI_CHAR, partner_, 0, comm, MPI_STATUS_IGNORE);
}

bool Pairs::is_right() const { return partner_ == MPI_PROC_NULL || block_is_right(0, partner_, 0); }

UnevenExchange::UnevenExchange(const std::string& name, std::int64_t bytes, MPI_Comm comm,
                               int ranks_per_node)
    : Operation(bytes + bytes / 16, comm),
      partner_(partner_of(rank_, ranks_, ranks_per_node, name)),
      smaller_(static_cast<int>(bytes - bytes / 16)) {
  reserve(1, 1);
  fill_block(0, rank_, 0);
}

void UnevenExchange::run(MPI_Comm comm) const {
  std::array<MPI_Request, 2> requests{};
  MPI_Irecv(receive_, bytes_, MPI_CHAR, partner_, 0, comm, requests.data());
  MPI_Isend(send_, rank_ < partner_ ? smaller_ : bytes_, MPI_CHAR, partner_, 0, comm, &requests[1]);
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
}

bool UnevenExchange::is_right() const {
  return partner_ == MPI_PROC_NULL ||
         block_is_right(0, partner_, 0, partner_ < rank_ ? smaller_ : bytes_);
}

Halo::Halo(std::int64_t bytes, MPI_Comm comm) : Operation(bytes, comm) {
  std::array<int, 3> extents{};
  MPI_Dims_create(ranks_, extents.size(), extents.data());
  int stride = ranks_;
  for (const int extent : extents) {
    stride /= extent;
    if (extent == 1) continue;
    const int place = rank_ / stride % extent;
    for (const int step : {1, extent - 1})
      neighbours_.push_back(rank_ + ((place + step) % extent - place) * stride);
  }
  const auto faces = static_cast<int>(neighbours_.size());
  reserve(faces, faces);
  for (int face = 0; face < faces; ++face) fill_block(face, rank_, neighbours_[face]);
}

void Halo::run(MPI_Comm comm) const {
  std::array<MPI_Request, 12> requests{};
  const size_t faces = neighbours_.size();
  for (size_t face = 0; face < faces; ++face)
    MPI_Irecv(receive_ + face * bytes_, bytes_, MPI_CHAR, neighbours_[face], 0, comm,
              &requests[face]);
  for (size_t face = 0; face < faces; ++face) {
    MPI_Isend(send_ + face * bytes_, bytes_, MPI_CHAR, neighbours_[face], 0, comm,
              &requests[faces + face]);
  }
  MPI_Waitall(static_cast<int>(2 * faces), requests.data(), MPI_STATUSES_IGNORE);
}

bool Halo::is_right() const {
  for (size_t face = 0; face < neighbours_.size(); ++face) {
    if (!block_is_right(static_cast<int>(face), neighbours_[face], rank_)) return false;
  }
  return true;
}

}  // namespace worker
