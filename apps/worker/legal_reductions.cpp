// Legal calls of the collectives that combine data.
#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "legal_call.hpp"

namespace worker {
namespace {

// MPI's own operations take only its own datatypes.
enum class Combining { sum, minimum, users_sum, non_commutative };

struct Reduction {
  std::string name;
  Combining combining = Combining::sum;
  Typing typing = Typing::plain;
  bool in_place = false;
};

std::vector<Reduction> reductions() {
  using C = Combining;
  return {{"plain"},
          {"finding_minima", C::minimum},
          {"with_gaps", C::users_sum, Typing::gaps},
          {"with_a_type_shifted_up", C::users_sum, Typing::shifted_up},
          {"with_a_type_shifted_down", C::users_sum, Typing::shifted_down},
          {"in_place", C::sum, Typing::plain, true},
          {"in_place_with_gaps", C::users_sum, Typing::gaps, true},
          {"non_commutative", C::non_commutative},
          {"non_commutative_with_gaps", C::non_commutative, Typing::gaps},
          {"non_commutative_in_place", C::non_commutative, Typing::plain, true}};
}

std::uint32_t combined(Combining combining, std::uint32_t left, std::uint32_t right) {
  if (combining == Combining::minimum) return std::min(left, right);
  if (combining != Combining::non_commutative) return left + right;
  // Composes two maps x -> a * x + b, with a in the upper half and b in the lower.
  const std::uint32_t a = left >> 16U;
  return ((a * (right >> 16U)) << 16U) | ((a * right + left) & 0xFFFFU);
}

// The operation, the data and the right result of one call.
class Combination {
 public:
  Combination(const Reduction& how, const Party& party, int length)
      : how_(how),
        sent_(how.typing, how.in_place ? 0 : 1, length, 4),
        received_(how.typing, 1, length, 4),
        mine_([id = party.id()](int, int i) { return term_of(id, i); }) {
    current = this;
    (how.in_place ? received_ : sent_).fill(mine_);
    expect_total_of(party, party.peers);
    op_ = how.combining == Combining::sum ? MPI_SUM : MPI_MIN;
    if (is_users()) MPI_Op_create(apply, how.combining == Combining::users_sum ? 1 : 0, &op_);
  }
  ~Combination() {
    if (is_users()) MPI_Op_free(&op_);
  }
  Combination(const Combination&) = delete;
  Combination& operator=(const Combination&) = delete;

  const void* source() { return how_.in_place ? MPI_IN_PLACE : sent_.data(); }
  void* result() { return received_.data(); }
  MPI_Datatype type() const { return received_.type(); }
  MPI_Op op() const { return op_; }

  // For a scan, whose result is over the first ranks only.
  void expect_total_of(Party party, int ranks) {
    party.peers = ranks;
    for (int i = 0; i < period; ++i) totals_[i] = total_of(party, i);
  }

  bool input_is_kept() { return (how_.in_place ? received_ : sent_).holds(mine_); }
  // Beyond its share, an in-place buffer still holds the input: mpi4py's users rely on that.
  bool holds_share(int first, int length) {
    const Contents expected = [&](int, int i) {
      return i < length ? totals_[(first + i) % period] : mine_(0, i);
    };
    return how_.in_place ? received_.holds(expected)
                         : received_.holds(expected, length) && input_is_kept();
  }

 private:
  // Terms repeat along the buffer and over the ranks, so that the right result takes no longer to
  // work out than the call.
  static constexpr int period = 251;
  static constexpr int period_of_ranks = 61;
  static inline const Combination* current = nullptr;

  // An odd factor keeps a long chain of maps from collapsing to a constant, and signed and unsigned
  // minima agree below 2^31.
  static std::uint32_t term_of(int id, int index) {
    return made_up_number(id % (2 * period_of_ranks), 0, index % period) >> 1U | 0x10000U;
  }

  // Over that many peers from the first on, which must be at least one.
  std::uint32_t total_of_first(const Party& party, int peers, int index) const {
    std::uint32_t total = term_of(party.id_of_peer(0), index);
    for (int peer = 1; peer < peers; ++peer)
      total = combined(how_.combining, total, term_of(party.id_of_peer(peer), index));
    return total;
  }

  std::uint32_t total_of(const Party& party, int index) const {
    const int rounds = (party.peers - 1) / period_of_ranks;
    std::uint32_t total = total_of_first(party, party.peers - rounds * period_of_ranks, index);
    std::uint32_t power = total_of_first(party, period_of_ranks, index);
    for (int left = rounds; left > 0; left /= 2) {
      if (left % 2 == 1) total = combined(how_.combining, power, total);
      power = combined(how_.combining, power, power);
    }
    return total;
  }

  // NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's.
  static void apply(void* left, void* right, int* count, MPI_Datatype* /*type*/) {
    for (int i = 0; i < *count; ++i) {
      const std::ptrdiff_t offset = current->received_.offset_of(0, i);
      std::array<std::uint32_t, 2> pair{};
      std::memcpy(pair.data(), static_cast<char*>(left) + offset, 4);
      std::memcpy(&pair[1], static_cast<char*>(right) + offset, 4);
      pair[1] = combined(current->how_.combining, pair[0], pair[1]);
      std::memcpy(static_cast<char*>(right) + offset, &pair[1], 4);
    }
  }

  bool is_users() const { return how_.combining >= Combining::users_sum; }

  const Reduction& how_;
  TypedBuffer sent_;
  TypedBuffer received_;
  Contents mine_;
  std::array<std::uint32_t, period> totals_{};
  MPI_Op op_ = MPI_OP_NULL;
};

bool allreduce_is_right(const Reduction& how, const Party& party, int length) {
  Combination call(how, party, length);
  party.form.call(MPI_Allreduce, MPI_Iallreduce, call.source(), call.result(), length, call.type(),
                  call.op(), party.comm);
  return call.holds_share(0, length);
}

bool reduce_is_right(const Reduction& how, const Party& party, int length, bool last_root) {
  Combination call(how, party, length);
  const bool is_root = party.is_root(last_root);
  // Only the root's receive buffer counts, and only the root may be in place.
  party.form.call(MPI_Reduce, MPI_Ireduce, how.in_place && !is_root ? call.result() : call.source(),
                  is_root ? call.result() : nullptr, length, call.type(), call.op(),
                  party.root(last_root), party.comm);
  return is_root ? call.holds_share(0, length) : call.input_is_kept();
}

bool scan_is_right(const Reduction& how, const Party& party, int length, bool exclusive) {
  Combination call(how, party, length);
  party.form.call(exclusive ? MPI_Exscan : MPI_Scan, exclusive ? MPI_Iexscan : MPI_Iscan,
                  call.source(), call.result(), length, call.type(), call.op(), party.comm);
  if (exclusive && party.rank == 0) return true;
  call.expect_total_of(party, party.rank + (exclusive ? 0 : 1));
  return call.holds_share(0, length);
}

// With uneven shares, every other rank gets nothing.
bool reduce_scatter_is_right(const Reduction& how, const Party& party, int length, bool uneven) {
  std::vector<int> shares(party.ranks);
  const int stride = uneven ? 2 : 1;
  const int takers = (party.ranks + stride - 1) / stride;
  for (int taker = 0; taker < takers; ++taker)
    shares[party.ranks - 1 - taker * stride] = length / takers + (taker < length % takers ? 1 : 0);
  Combination call(how, party, length);
  MPI_Reduce_scatter(call.source(), call.result(), shares.data(), call.type(), call.op(),
                     party.comm);
  return call.holds_share(std::accumulate(shares.begin(), shares.begin() + party.rank, 0),
                          shares[party.rank]);
}

bool reduce_scatter_block_is_right(const Reduction& how, const Party& party, int length) {
  // Both groups of an inter-communicator must bring the same number of elements.
  const int unit = std::lcm(party.ranks, party.peers);
  const int total = (length + unit - 1) / unit * unit;
  const int share = total / party.ranks;
  Combination call(how, party, total);
  MPI_Reduce_scatter_block(call.source(), call.result(), share, call.type(), call.op(), party.comm);
  return call.holds_share(party.rank * share, share);
}

}  // namespace

std::vector<LegalCall> legal_reductions(const std::string& collective) {
  std::vector<LegalCall> calls;
  // MPI has no scans on inter-communicators.
  const bool is_scan = collective == "scan" || collective == "exscan";
  for (const Reduction& how : reductions()) {
    // Open MPI's ring Allreduce crashes on a type whose data do not start at its address.
    const bool defeats_ring = collective == "allreduce" && (how.typing == Typing::shifted_up ||
                                                            how.typing == Typing::shifted_down);
    const auto add = [&](const std::string& suffix, auto is_right, auto... more) {
      calls.push_back({how.name + suffix,
                       [=](const Party& party, std::int64_t bytes) {
                         return is_right(how, party, static_cast<int>((bytes + 3) / 4), more...);
                       },
                       !is_scan && (how.name == "plain" || how.name == "non_commutative_with_gaps"),
                       how.combining == Combining::non_commutative || defeats_ring});
    };
    if (collective == "allreduce") add("", allreduce_is_right);
    if (collective == "reduce_scatter_block") add("", reduce_scatter_block_is_right);
    if (is_scan) add("", scan_is_right, collective == "exscan");
    if (collective == "reduce") {
      add("", reduce_is_right, false);
      add("_to_the_last_rank", reduce_is_right, true);
    }
    if (collective == "reduce_scatter") {
      add("", reduce_scatter_is_right, false);
      add("_with_empty_shares", reduce_scatter_is_right, true);
    }
  }
  return calls;
}

}  // namespace worker
