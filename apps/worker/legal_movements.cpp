// Legal calls of the collectives that move data without combining it.
#include <climits>
#include <optional>

#include "legal_call.hpp"

namespace worker {
namespace {

constexpr int left_barrier_tag = 21;

// What an in-place call passes as the send count and type, which MPI must ignore.
enum class Ignored { zero_and_null, as_received, zero_on_first_rank, huge, negative };

struct Movement {
  std::string name;
  Typing send = Typing::plain;
  Typing receive = Typing::plain;
  // How the ranks of odd number describe both, when they differ from the others.
  std::optional<Typing> on_odd_ranks = {};
  std::optional<Ignored> in_place = {};

  Typing typing(const Party& party, bool sending) const {
    return on_odd_ranks && party.rank % 2 == 1 ? *on_odd_ranks : sending ? send : receive;
  }
};

std::vector<Movement> movements() {
  using T = Typing;
  return {{"plain"},
          {"transposing_on_send", T::column, T::plain},
          {"transposing_on_receipt", T::plain, T::column},
          {"with_gaps", T::gaps, T::gaps},
          {"from_gaps_to_plain", T::gaps, T::plain},
          {"from_plain_to_vector", T::plain, T::vector},
          {"with_shifted_types", T::shifted_up, T::shifted_down},
          {"with_a_wider_type_on_some_ranks", T::plain, T::plain, T::wide},
          {"with_gaps_on_some_ranks", T::plain, T::plain, T::gaps},
          {"in_place", T::plain, T::plain, {}, Ignored::zero_and_null},
          {"in_place_with_gaps", T::gaps, T::gaps, {}, Ignored::zero_and_null},
          {"in_place_with_send_arguments", T::plain, T::plain, {}, Ignored::as_received},
          {"in_place_with_differing_ignored_counts", {}, {}, {}, Ignored::zero_on_first_rank},
          {"in_place_with_a_huge_ignored_count", {}, {}, {}, Ignored::huge},
          {"in_place_with_a_negative_ignored_count", {}, {}, {}, Ignored::negative}};
}

struct SendArguments {
  const void* data;
  int count;
  MPI_Datatype type;
};

SendArguments send_arguments(const Movement& how, const Party& party, TypedBuffer& sent,
                             const TypedBuffer& received) {
  if (!how.in_place) return {sent.data(), sent.count(), sent.type()};
  switch (*how.in_place) {
    case Ignored::as_received:
      return {MPI_IN_PLACE, received.count(), received.type()};
    case Ignored::zero_on_first_rank:
      return {MPI_IN_PLACE, party.rank == 0 ? 0 : received.count(), received.type()};
    case Ignored::huge:
      return {MPI_IN_PLACE, INT_MAX, MPI_DOUBLE};
    case Ignored::negative:
      return {MPI_IN_PLACE, -1, MPI_BYTE};
    case Ignored::zero_and_null:
      break;
  }
  return {MPI_IN_PLACE, 0, MPI_DATATYPE_NULL};
}

TypedBuffer buffer_of(Typing typing, int blocks, std::int64_t bytes) {
  const int width = bytes % 4 == 0 ? 4 : 1;
  return {typing, blocks, static_cast<int>(bytes / width), width};
}

bool alltoall_is_right(const Movement& how, const Party& party, std::int64_t bytes) {
  const Contents outgoing = [&](int to, int i) {
    return made_up_number(party.id(), party.id_of_peer(to), i);
  };
  TypedBuffer sent = buffer_of(how.typing(party, true), how.in_place ? 0 : party.peers, bytes);
  TypedBuffer received = buffer_of(how.typing(party, false), party.peers, bytes);
  (how.in_place ? received : sent).fill(outgoing);
  const SendArguments send = send_arguments(how, party, sent, received);
  MPI_Alltoall(send.data, send.count, send.type, received.data(), received.count(), received.type(),
               party.comm);
  return sent.holds(outgoing) && received.holds([&](int from, int i) {
    return made_up_number(party.id_of_peer(from), party.id(), i);
  });
}

bool allgather_is_right(const Movement& how, const Party& party, std::int64_t bytes, bool v_form) {
  const Contents outgoing = [&](int, int i) { return made_up_number(party.id(), 0, i); };
  TypedBuffer sent = buffer_of(how.typing(party, true), 1, bytes);
  TypedBuffer received = buffer_of(how.typing(party, false), party.peers, bytes);
  sent.fill(outgoing);
  if (how.in_place) received.fill_block(party.rank, outgoing);
  const SendArguments send = send_arguments(how, party, sent, received);
  if (v_form) {
    const std::vector<int> counts(party.peers, received.count());
    std::vector<int> places(party.peers);
    for (int peer = 0; peer < party.peers; ++peer) places[peer] = peer * received.count();
    MPI_Allgatherv(send.data, send.count, send.type, received.data(), counts.data(), places.data(),
                   received.type(), party.comm);
  } else {
    MPI_Allgather(send.data, send.count, send.type, received.data(), received.count(),
                  received.type(), party.comm);
  }
  return sent.holds(outgoing) && received.holds([&](int from, int i) {
    return made_up_number(party.id_of_peer(from), 0, i);
  });
}

bool bcast_is_right(const Movement& how, const Party& party, std::int64_t bytes, bool last_root) {
  const Contents contents = [](int, int i) { return made_up_number(0, 0, i); };
  const bool is_root = party.is_root(last_root);
  TypedBuffer buffer = buffer_of(how.typing(party, is_root), 1, bytes);
  if (is_root) buffer.fill(contents);
  MPI_Bcast(buffer.data(), buffer.count(), buffer.type(), party.root(last_root), party.comm);
  return party.root(last_root) == MPI_PROC_NULL || buffer.holds(contents);
}

// One rank comes late, and must not hear meanwhile that another has left.
bool barrier_is_right(const Party& party, bool last_is_late) {
  const int late = last_is_late ? party.ranks - 1 : 0;
  const int witness = party.ranks - 1 - late;
  const bool watched = !party.inter && late != witness;
  int left_early = 0;
  const double start = MPI_Wtime();
  while (watched && party.rank == late && left_early == 0 && MPI_Wtime() - start < 0.002)
    MPI_Iprobe(witness, left_barrier_tag, party.comm, &left_early, MPI_STATUS_IGNORE);
  MPI_Barrier(party.comm);
  if (watched && party.rank == witness)
    MPI_Send(nullptr, 0, MPI_BYTE, late, left_barrier_tag, party.comm);
  if (watched && party.rank == late)
    MPI_Recv(nullptr, 0, MPI_BYTE, witness, left_barrier_tag, party.comm, MPI_STATUS_IGNORE);
  return left_early == 0;
}

}  // namespace

std::vector<LegalCall> legal_movements(const std::string& collective) {
  std::vector<LegalCall> calls;
  if (collective == "barrier") {
    for (const bool last : {false, true}) {
      calls.push_back(
          {last ? "with_the_last_rank_late" : "with_the_first_rank_late",
           [last](const Party& party, std::int64_t) { return barrier_is_right(party, last); },
           true});
    }
  }
  for (const Movement& how : movements()) {
    const auto add = [&](const std::string& suffix, auto is_right, auto... more) {
      calls.push_back({how.name + suffix,
                       [=](const Party& party, std::int64_t bytes) {
                         return is_right(how, party, bytes, more...);
                       },
                       how.name == "plain" || how.name == "from_gaps_to_plain"});
    };
    if (collective == "alltoall") add("", alltoall_is_right);
    if (collective == "allgather" || collective == "allgatherv")
      add("", allgather_is_right, collective == "allgatherv");
    if (collective == "bcast" && !how.in_place) {
      add("", bcast_is_right, false);
      add("_from_the_last_rank", bcast_is_right, true);
    }
  }
  return calls;
}

}  // namespace worker
