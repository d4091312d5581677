#pragma once

#include <string_view>
#include <vector>

#include "either_form.hpp"
#include "operation.hpp"

namespace worker {

// Like OSU, reductions sum floats and the rest move bytes, and the root is rank 0. In the forms
// with a count for each rank, blocks are half or one and a half times the size.
class CollectiveCall : public Operation {
 public:
  CollectiveCall(const std::string& collective, std::int64_t bytes, MPI_Comm comm);

  void run(MPI_Comm comm) const override { kind_.call(*this, comm); }

 private:
  // What a rank sends, and how much it receives.
  enum class Data {
    floats,
    floats_for_each,
    one_block,
    one_block_from_each,
    one_block_to_each,
    one_block_to_and_from_each
  };
  struct Kind {
    Data data;
    void (*call)(const CollectiveCall& op, MPI_Comm comm);
    bool (*is_right)(const CollectiveCall& op);
  };

  static const Kind& kind_of(std::string_view collective);
  bool is_right() const override { return kind_.is_right(*this); }
  // The sums over that many ranks, from rank 0 on.
  bool sums_are_right(size_t first, size_t count, int ranks) const;
  bool sums_are_right(size_t first, size_t count) const {
    return sums_are_right(first, count, ranks_);
  }
  bool blocks_are_right(int to) const;

  Form form_;
  const Kind& kind_;
  int floats_;
  // Per rank, for the collectives that take such lists.
  std::vector<int> counts_;
  std::vector<int> places_;
};

}  // namespace worker
