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
  // For the forms with a count for each rank: blocks are whole, halved or empty.
  bool uneven = false;
  // A send type that MPI ignores is a null pointer, and not MPI_DATATYPE_NULL.
  bool null_type = false;

  MPI_Datatype ignored_send_type() const { return null_type ? nullptr : MPI_DATATYPE_NULL; }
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
          {"in_place_with_a_negative_ignored_count", {}, {}, {}, Ignored::negative},
          {"with_uneven_counts", {}, {}, {}, {}, true},
          {"with_uneven_counts_and_gaps", T::gaps, T::plain, {}, {}, true},
          {"in_place_with_uneven_counts", {}, {}, {}, Ignored::zero_and_null, true}};
}

// Only for the collectives that survive it by default. Under any rule, tuned reads the type to
// work out the size.
std::vector<Movement> movements_of(const std::string& collective) {
  std::vector<Movement> all = movements();
  if (collective == "scatter")
    all.push_back({"with_a_null_send_type", {}, {}, {}, {}, false, true});
  if (collective == "alltoall" || collective == "allgatherv" || collective == "gather")
    all.push_back(
        {"in_place_with_a_null_send_type", {}, {}, {}, Ignored::zero_and_null, false, true});
  return all;
}

struct SendArguments {
  void* data;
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
  return {MPI_IN_PLACE, 0, how.ignored_send_type()};
}

int length_of(std::int64_t bytes) { return static_cast<int>(bytes % 4 == 0 ? bytes / 4 : bytes); }

TypedBuffer buffer_of(Typing typing, int blocks, std::int64_t bytes) {
  return {typing, blocks, length_of(bytes), bytes % 4 == 0 ? 4 : 1};
}

// How much of a block travels. Both of its ends must come to the same `key`.
int part_of(const Movement& how, int whole, int key) {
  return how.uneven ? whole * ((key / 2 + 1) % 3) / 2 : whole;
}

std::uint32_t number_within(int length, int from, int to, int index) {
  return index < length ? made_up_number(from, to, index) : untouched_number;
}

struct Blocks {
  Blocks(const Movement& how, const Party& party, const TypedBuffer& buffer, int own_key) {
    for (int peer = 0; peer < party.peers; ++peer) {
      counts.push_back(part_of(how, buffer.count(), own_key + party.id_of_peer(peer)));
      places.push_back(peer * buffer.count());
    }
  }

  std::vector<int> counts;
  std::vector<int> places;
};

bool alltoall_is_right(const Movement& how, const Party& party, std::int64_t bytes, bool v_form) {
  const auto number = [&](int from, int to, int i) {
    return number_within(part_of(how, length_of(bytes), from + to), from, to, i);
  };
  const Contents outgoing = [&](int to, int i) {
    return number(party.id(), party.id_of_peer(to), i);
  };
  TypedBuffer sent = buffer_of(how.typing(party, true), how.in_place ? 0 : party.peers, bytes);
  TypedBuffer received = buffer_of(how.typing(party, false), party.peers, bytes);
  (how.in_place ? received : sent).fill(outgoing);
  const SendArguments send = send_arguments(how, party, sent, received);
  if (v_form) {
    const Blocks out(how, party, sent, party.id());
    const Blocks in(how, party, received, party.id());
    MPI_Alltoallv(send.data, how.in_place ? nullptr : out.counts.data(),
                  how.in_place ? nullptr : out.places.data(), send.type, received.data(),
                  in.counts.data(), in.places.data(), received.type(), party.comm);
  } else {
    MPI_Alltoall(send.data, send.count, send.type, received.data(), received.count(),
                 received.type(), party.comm);
  }
  return sent.holds(outgoing) && received.holds([&](int from, int i) {
    return number(party.id_of_peer(from), party.id(), i);
  });
}

bool allgather_is_right(const Movement& how, const Party& party, std::int64_t bytes, bool v_form) {
  const auto number = [&](int from, int i) {
    return number_within(part_of(how, length_of(bytes), from), from, 0, i);
  };
  const Contents outgoing = [&](int, int i) { return number(party.id(), i); };
  TypedBuffer sent = buffer_of(how.typing(party, true), 1, bytes);
  TypedBuffer received = buffer_of(how.typing(party, false), party.peers, bytes);
  sent.fill(outgoing);
  if (how.in_place) received.fill_block(party.rank, outgoing);
  const SendArguments send = send_arguments(how, party, sent, received);
  if (v_form) {
    const Blocks in(how, party, received, 0);
    MPI_Allgatherv(send.data, part_of(how, send.count, party.id()), send.type, received.data(),
                   in.counts.data(), in.places.data(), received.type(), party.comm);
  } else {
    party.form.call(MPI_Allgather, MPI_Iallgather, send.data, send.count, send.type,
                    received.data(), received.count(), received.type(), party.comm);
  }
  return sent.holds(outgoing) &&
         received.holds([&](int from, int i) { return number(party.id_of_peer(from), i); });
}

// Gather and Scatter. The root has a block for each peer, and the others pass nothing for those.
bool rooted_is_right(const Movement& how, const Party& party, std::int64_t bytes, bool gathers,
                     bool last_root) {
  const int root = party.root(last_root);
  const bool is_root = party.is_root(last_root);
  const bool has_own = !party.second_group && !(is_root && how.in_place);
  const Contents mine = [&](int, int i) { return made_up_number(party.id(), 0, i); };
  const Contents each = [&](int peer, int i) {
    return made_up_number(party.id_of_peer(peer), 0, i);
  };
  TypedBuffer own = buffer_of(how.typing(party, gathers), has_own ? 1 : 0, bytes);
  TypedBuffer all = buffer_of(how.typing(party, !gathers), is_root ? party.peers : 0, bytes);
  if (gathers)
    own.fill(mine);
  else
    all.fill(each);
  if (gathers && is_root && how.in_place) all.fill_block(party.rank, mine);
  const SendArguments part = is_root ? send_arguments(how, party, own, all)
                                     : SendArguments{own.data(), own.count(), own.type()};
  void* blocks = is_root ? all.data() : nullptr;
  const int count = is_root ? all.count() : 0;
  MPI_Datatype type = is_root ? all.type() : gathers ? MPI_DATATYPE_NULL : how.ignored_send_type();
  if (gathers)
    MPI_Gather(part.data, part.count, part.type, blocks, count, type, root, party.comm);
  else
    MPI_Scatter(blocks, count, type, part.data, part.count, part.type, root, party.comm);
  return own.holds(mine) && all.holds(each);
}

bool bcast_is_right(const Movement& how, const Party& party, std::int64_t bytes, bool last_root) {
  const Contents contents = [&](int, int i) { return made_up_number(party.round, 0, i); };
  const bool is_root = party.is_root(last_root);
  TypedBuffer buffer = buffer_of(how.typing(party, is_root), 1, bytes);
  if (is_root) buffer.fill(contents);
  party.form.call(MPI_Bcast, MPI_Ibcast, buffer.data(), buffer.count(), buffer.type(),
                  party.root(last_root), party.comm);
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
  const bool v_form = collective.back() == 'v';
  for (const Movement& how : movements_of(collective)) {
    if (how.uneven && !v_form) continue;
    const auto add = [&](const std::string& suffix, auto is_right, auto... more) {
      calls.push_back({how.name + suffix,
                       [=](const Party& party, std::int64_t bytes) {
                         return is_right(how, party, bytes, more...);
                       },
                       how.name == "plain" || how.name == "from_gaps_to_plain", false,
                       how.null_type});
    };
    if (collective == "alltoall" || collective == "alltoallv") add("", alltoall_is_right, v_form);
    if (collective == "allgather" || collective == "allgatherv")
      add("", allgather_is_right, v_form);
    if (collective == "gather" || collective == "scatter") {
      add("", rooted_is_right, collective == "gather", false);
      add("_with_the_last_rank_as_root", rooted_is_right, collective == "gather", true);
    }
    if (collective == "bcast" && !how.in_place) {
      add("", bcast_is_right, false);
      add("_from_the_last_rank", bcast_is_right, true);
    }
  }
  return calls;
}

}  // namespace worker
