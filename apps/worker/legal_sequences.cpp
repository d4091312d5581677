// Legal calls that follow each other, for faults that one call leaves behind for the next.
#include <array>

#include "legal_call.hpp"

namespace worker {
namespace {

constexpr int rounds = 3;
constexpr int persistent_tag = 23;
// Of everything but the collective under test. It is small, so that it is cheap and sent eagerly.
constexpr int other_bytes = 64;

bool bcast_and_reduce_are_right(Party party) {
  static const LegalCall bcast = legal_movements("bcast").front();
  static const LegalCall reduce = legal_reductions("reduce").front();
  party.form = {};
  const bool bcast_is_right = bcast.run(party, other_bytes);
  return reduce.run(party, other_bytes) && bcast_is_right;
}

// From the party's round on. A rank that finds a wrong result goes on, or the others would hang.
// Nonblocking calls are all started before the first is waited for.
bool series_is_right(const LegalCall& call, Party party, std::int64_t bytes, bool mixed) {
  if (party.round == rounds) return true;
  Party next = party;
  ++next.round;
  bool rest_is_right = true;
  const auto run_rest = [&] {
    const bool others_are_right = !mixed || bcast_and_reduce_are_right(next);
    rest_is_right = series_is_right(call, next, bytes, mixed) && others_are_right;
  };
  party.form.meanwhile = run_rest;
  const bool right = call.run(party, bytes);
  if (!party.form.nonblocking) run_rest();
  return right && rest_is_right;
}

// Around a ring. UCX completes a receive on another path when its message is there already, and
// trips there over what adapt has left on a recycled request. So every other round waits for that.
bool persistent_exchange_is_right(const Party& party) {
  const int left = (party.rank + party.ranks - 1) % party.ranks;
  const int right = (party.rank + 1) % party.ranks;
  TypedBuffer sent(Typing::plain, 1, other_bytes / 4, 4);
  TypedBuffer received(Typing::plain, 1, other_bytes / 4, 4);
  std::array<MPI_Request, 2> requests{};
  auto& [receive, send] = requests;
  MPI_Recv_init(received.data(), received.count(), received.type(), left, persistent_tag,
                party.comm, &receive);
  MPI_Send_init(sent.data(), sent.count(), sent.type(), right, persistent_tag, party.comm, &send);
  bool all_right = true;
  for (int round = 0; round < rounds; ++round) {
    sent.fill([&](int, int i) { return made_up_number(party.rank, round, i); });
    if (round % 2 == 0) {
      MPI_Start(&send);
      MPI_Probe(left, persistent_tag, party.comm, MPI_STATUS_IGNORE);
      MPI_Start(&receive);
    } else {
      MPI_Startall(2, requests.data());
    }
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    if (!received.holds([&](int, int i) { return made_up_number(left, round, i); }))
      all_right = false;
  }
  for (MPI_Request& request : requests) MPI_Request_free(&request);
  return all_right;
}

}  // namespace

std::vector<LegalCall> legal_sequences(const LegalCall& plain) {
  const auto series = [plain](bool mixed) {
    return [plain, mixed](const Party& party, std::int64_t bytes) {
      return series_is_right(plain, party, bytes, mixed);
    };
  };
  const auto then_exchange = [](const auto& run) {
    return [run](const Party& party, std::int64_t bytes) {
      const bool right = run(party, bytes);
      return persistent_exchange_is_right(party) && right;
    };
  };
  return {{"back_to_back", series(false)},
          {"mixed_with_bcast_and_reduce", series(true)},
          {"before_persistent_requests", then_exchange(plain.run)},
          {"with_bcast_and_reduce_before_persistent_requests", then_exchange(series(true))}};
}

}  // namespace worker
