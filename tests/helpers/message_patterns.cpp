// Prints, for every algorithm with a counterpart, whether Open MPI sends the same sizes to the same
// peers in the same order as the counterpart. Needs the pml monitoring component and dynamic rules.
#include <mpi.h>

#include <iostream>

#include "simulate/counterpart.hpp"

namespace hatmpi {
namespace {

// Peers and sizes.
using Traffic = std::vector<std::pair<int, Bytes>>;
Traffic sent;

void check(int status, int line = __builtin_LINE()) {
  if (status == MPI_SUCCESS) return;
  std::cerr << "error " << status << " on line " << line << '\n';
  MPI_Abort(MPI_COMM_WORLD, 1);
}

void set_parameter(const std::string& name, int value) {
  int index = 0;
  int count = 0;
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  if (MPI_T_cvar_get_index(name.c_str(), &index) != MPI_SUCCESS) return;
  check(MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count));
  check(MPI_T_cvar_write(handle, &value));
  MPI_T_cvar_handle_free(&handle);
}

MPI_Comm communicator_for(Collective collective, const Choice& choice) {
  const std::string prefix = "coll_tuned_" + name_of(collective) + "_algorithm";
  set_parameter(prefix, choice.algorithm);
  set_parameter(prefix + "_segmentsize", choice[Parameter::segment_bytes]);
  set_parameter(prefix + "_max_requests", choice[Parameter::max_requests]);
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  set_parameter(prefix, 0);
  return comm;
}

void call(const Cell& cell, MPI_Comm comm) {
  const int ranks = cell.shape.ranks;
  const auto count = static_cast<int>(cell.bytes / facts_of(cell.collective).element_bytes);
  std::vector<char> out(cell.bytes * (cell.collective == Collective::alltoall ? ranks : 1));
  std::vector<char> in(cell.bytes * ranks);
  std::vector<int> shares(ranks, count / ranks);
  for (int i = 0; i < count % ranks; ++i) ++shares[i];
  switch (cell.collective) {
    case Collective::allgather:
      return check(MPI_Allgather(out.data(), count, MPI_CHAR, in.data(), count, MPI_CHAR, comm));
    case Collective::allreduce:
      return check(MPI_Allreduce(out.data(), in.data(), count, MPI_FLOAT, MPI_SUM, comm));
    case Collective::alltoall:
      return check(MPI_Alltoall(out.data(), count, MPI_CHAR, in.data(), count, MPI_CHAR, comm));
    case Collective::bcast:
      return check(MPI_Bcast(out.data(), count, MPI_CHAR, 0, comm));
    case Collective::reduce:
      return check(MPI_Reduce(out.data(), in.data(), count, MPI_FLOAT, MPI_SUM, 0, comm));
    case Collective::reduce_scatter:
      return check(
          MPI_Reduce_scatter(out.data(), in.data(), shares.data(), MPI_FLOAT, MPI_SUM, comm));
    default:
      return check(MPI_Barrier(comm));
  }
}

// On how many ranks the two differ.
int compare(const Cell& cell, const Choice& counterpart, MPI_Comm comm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  sent.clear();
  call(cell, comm);
  // Open MPI sends some of a rank's own data to itself, where the counterpart copies.
  std::erase_if(sent, [rank](const auto& message) { return message.first == rank; });
  const Schedule schedule = schedule_of(cell, counterpart);
  Traffic expected;
  for (const auto& [kind, peer, bytes] : schedule.ranks[rank]) {
    if (kind == Instruction::Kind::send) expected.emplace_back(peer, bytes);
  }
  int differing = expected != sent ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &differing, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return differing;
}

void compare_all(int rank, int ranks) {
  for (const auto collective : main_collectives()) {
    auto choices = tuned_choices(collective, Version{4, 1, 8});
    choices.emplace_back();
    for (const auto& choice : choices) {
      MPI_Comm comm = communicator_for(collective, choice);
      for (const Bytes bytes : {Bytes{4}, Bytes{1004}, Bytes{300'004}}) {
        const Cell cell{collective, {ranks, 1}, collective == Collective::barrier ? 0 : bytes};
        const auto counterpart = counterpart_of(cell, choice);
        if (!counterpart) continue;
        const int differing = compare(cell, *counterpart, comm);
        if (rank != 0) continue;
        std::cout << (differing == 0 ? "same " : "differs ") << name_of(collective) << ' '
                  << describe(collective, choice) << ' ' << bytes << '\n';
      }
      MPI_Comm_free(&comm);
    }
  }
}

}  // namespace
}  // namespace hatmpi

// The monitoring component reports every send here, and this definition displaces its own.
extern "C" void mca_common_monitoring_record_pml(int peer, size_t bytes, int /*tag*/) {
  hatmpi::sent.emplace_back(peer, bytes);
}

int main(int argc, char** argv) {
  int provided = 0;
  int rank = 0;
  int ranks = 0;
  MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  hatmpi::compare_all(rank, ranks);
  MPI_Finalize();
}
