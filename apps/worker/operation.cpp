#include "operation.hpp"

#include <cstdlib>
#include <cstring>

#include "collective_call.hpp"
#include "exchange.hpp"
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

char byte_for(int from, int to, size_t index) {
  return static_cast<char>(static_cast<size_t>(from) * 31 + static_cast<size_t>(to) * 7 + index +
                           (index >> 8U));
}

// Some components set themselves up at a communicator's first call.
class NewCommunicator : public Operation {
 public:
  explicit NewCommunicator(MPI_Comm comm) : Operation(sizeof(int), comm) { reserve(1, 1); }

  void run(MPI_Comm comm) const override {
    const int one = 1;
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Comm_dup(comm, &copy);
    MPI_Allreduce(&one, receive_, 1, MPI_INT, MPI_SUM, copy);
    MPI_Comm_free(&copy);
  }

 private:
  bool is_right() const override { return std::memcmp(receive_, &ranks_, sizeof ranks_) == 0; }
};

}  // namespace

Operation::Operation(std::int64_t bytes, MPI_Comm comm)
    : rank_(rank_in(comm)), ranks_(size_of(comm)), bytes_(static_cast<int>(bytes)) {}

void Operation::reserve(int blocks_to_send, int blocks_to_receive) {
  static Buffer send_buffer;
  static Buffer receive_buffer;
  const auto size = static_cast<size_t>(bytes_);
  receive_bytes_ = size * blocks_to_receive;
  receive_ = receive_buffer.holding(receive_bytes_);
  send_ = send_buffer.holding(size * blocks_to_send);
}

void Operation::fill_block(int block, int from, int to) {
  const auto size = static_cast<size_t>(bytes_);
  for (size_t i = 0; i < size; ++i) send_[block * size + i] = byte_for(from, to, i);
}

bool Operation::block_is_right(int block, int from, int to, int length) const {
  const auto size = static_cast<size_t>(bytes_);
  for (size_t i = 0; i < static_cast<size_t>(length); ++i) {
    if (receive_[block * size + i] != byte_for(from, to, i)) return false;
  }
  return true;
}

bool Operation::gives_right_result(MPI_Comm comm) {
  std::memset(receive_, 0xA5, receive_bytes_);
  run(comm);
  return is_right();
}

std::unique_ptr<Operation> make_operation(const std::string& name, std::int64_t bytes,
                                          MPI_Comm comm, int ranks_per_node) {
  if (name == "halo") return std::make_unique<Halo>(bytes, comm);
  if (name == "new_communicator") return std::make_unique<NewCommunicator>(comm);
  if (name.find("uneven_") == 0)
    return std::make_unique<UnevenExchange>(name, bytes, comm, ranks_per_node);
  if (name.find("send_") != std::string::npos)
    return std::make_unique<Pairs>(name, bytes, comm, ranks_per_node);
  return std::make_unique<CollectiveCall>(name, bytes, comm);
}

}  // namespace worker
