// Makes awkward but legal calls of every collective that rules can reach, and prints each that
// gives a wrong result: every communicator size, in place, a non-commutative operation, and one
// rank describing the same data with a wider datatype.
#include <mpi.h>

#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

namespace {

using Ints = std::vector<int>;

// Keeps the left operand, so the right result is the lowest rank's data.
void keep_left(void* left, void* right, int* count, MPI_Datatype* /*type*/) {
  std::copy_n(static_cast<int*>(left), *count, static_cast<int*>(right));
}

Ints data_of(int from, int to, int count) {
  Ints data(count);
  for (int i = 0; i < count; ++i) data[i] = from * 1000 + to * 37 + i % 29 + 1;
  return data;
}

Ints joined(int ranks, const auto& block_of) {
  Ints all;
  for (int rank = 0; rank < ranks; ++rank) {
    const Ints block = block_of(rank);
    all.insert(all.end(), block.begin(), block.end());
  }
  return all;
}

class Calls {
 public:
  Calls(MPI_Comm comm, int count, bool in_place) : comm_(comm), count_(count), in_place_(in_place) {
    MPI_Comm_rank(comm, &rank_);
    MPI_Comm_size(comm, &ranks_);
  }

  void reductions(MPI_Op op) const {
    const Ints mine = data_of(rank_, 0, count_ * ranks_);
    Ints total = data_of(0, 0, count_ * ranks_);
    for (int& value : total)
      value = op == MPI_SUM ? value * ranks_ + 1000 * ranks_ * (ranks_ - 1) / 2 : value;
    const void* source = in_place_ ? MPI_IN_PLACE : mine.data();
    const Ints shares(ranks_, count_);
    Ints result = mine;
    MPI_Allreduce(source, result.data(), count_, MPI_INT, op, comm_);
    expect("allreduce", result, total, 0);
    for (const int root : {0, ranks_ - 1}) {
      result = mine;
      MPI_Reduce(rank_ == root ? source : mine.data(), result.data(), count_, MPI_INT, op, root,
                 comm_);
      if (rank_ == root) expect("reduce", result, total, 0);
    }
    result = mine;
    MPI_Reduce_scatter(source, result.data(), shares.data(), MPI_INT, op, comm_);
    expect("reduce_scatter", result, total, rank_ * count_);
    result = mine;
    MPI_Reduce_scatter_block(source, result.data(), count_, MPI_INT, op, comm_);
    expect("reduce_scatter_block", result, total, rank_ * count_);
  }

  void movements(bool mixed) const {
    const bool wide = mixed && rank_ == ranks_ - 1 && count_ > 0;
    MPI_Datatype type = MPI_INT;
    if (wide) {
      MPI_Type_contiguous(count_, MPI_INT, &type);
      MPI_Type_commit(&type);
    }
    const int count = wide ? 1 : count_;
    const int sent = in_place_ ? 0 : count;
    MPI_Datatype sent_type = in_place_ ? MPI_DATATYPE_NULL : type;
    const Ints outgoing = joined(ranks_, [&](int to) { return data_of(rank_, to, count_); });
    Ints result = outgoing;
    MPI_Alltoall(in_place_ ? MPI_IN_PLACE : outgoing.data(), sent, sent_type, result.data(), count,
                 type, comm_);
    report("alltoall",
           result == joined(ranks_, [&](int from) { return data_of(from, rank_, count_); }));
    result = joined(ranks_, [&](int) { return data_of(rank_, 0, count_); });
    MPI_Allgather(in_place_ ? MPI_IN_PLACE : outgoing.data(), sent, sent_type, result.data(), count,
                  type, comm_);
    report("allgather",
           result == joined(ranks_, [&](int from) { return data_of(from, 0, count_); }));
    for (const int root : {0, ranks_ - 1}) {
      result = data_of(rank_, 0, count_);
      MPI_Bcast(result.data(), count, type, root, comm_);
      report("bcast", result == data_of(root, 0, count_));
    }
    MPI_Barrier(comm_);
    if (wide) MPI_Type_free(&type);
  }

 private:
  void expect(const char* name, const Ints& result, const Ints& total, int offset) const {
    report(name, std::equal(result.begin(), result.begin() + count_, total.begin() + offset));
  }

  void report(const char* name, bool right) const {
    if (!right)
      std::cout << "wrong " << name << " ranks=" << ranks_ << " count=" << count_
                << " in_place=" << in_place_ << '\n';
  }

  MPI_Comm comm_;
  int count_;
  bool in_place_;
  int rank_ = 0;
  int ranks_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Op ordered = MPI_OP_NULL;
  MPI_Op_create(keep_left, 0, &ordered);
  for (int size = 2; size <= ranks; ++size) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank < size ? 0 : MPI_UNDEFINED, rank, &comm);
    if (comm == MPI_COMM_NULL) continue;
    for (const int count : {0, 1, 3, 17, 1000, 10001}) {
      for (const bool in_place : {false, true}) {
        const Calls calls(comm, count, in_place);
        for (MPI_Op op : {static_cast<MPI_Op>(MPI_SUM), ordered}) calls.reductions(op);
        for (const bool mixed : {false, true}) calls.movements(mixed);
      }
    }
    MPI_Comm_free(&comm);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) std::cout << "finished\n";
  MPI_Finalize();
}
