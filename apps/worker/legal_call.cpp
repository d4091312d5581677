#include "legal_call.hpp"

#include "job.hpp"

namespace worker {

Party::Party(MPI_Comm communicator, bool in_second_group, Form calls)
    : comm(communicator),
      rank(rank_in(comm)),
      ranks(size_of(comm)),
      peers(ranks),
      second_group(in_second_group),
      form(std::move(calls)) {
  int is_inter = 0;
  MPI_Comm_test_inter(comm, &is_inter);
  inter = is_inter != 0;
  if (inter) MPI_Comm_remote_size(comm, &peers);
}

int Party::root(bool last) const {
  if (!second_group) return last ? peers - 1 : 0;
  return rank == (last ? ranks - 1 : 0) ? MPI_ROOT : MPI_PROC_NULL;
}

std::uint32_t made_up_number(int from, int to, int index) {
  std::uint32_t number = 1;
  for (const int part : {from, to, index}) {
    number = (number + static_cast<std::uint32_t>(part)) * 2654435761U;
    number ^= number >> 15U;
  }
  return number;
}

}  // namespace worker
