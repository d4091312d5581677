#include "model/algorithm_cost.hpp"

#include <bit>
#include <cmath>

#include "openmpi/builtin.hpp"

namespace hatmpi {
namespace {

class AlgorithmCost {
 public:
  AlgorithmCost(const Physics& physics, const Shape& shape)
      : t_(physics, shape),
        ranks_(shape.ranks),
        power_of_two_(static_cast<int>(std::bit_floor(static_cast<unsigned>(shape.ranks)))),
        k_(t_.per_node) {}

  double of(Collective collective, const Choice& asked, Bytes bytes) const {
    const Choice choice = after_fallbacks(collective, asked, ranks_, bytes);
    const std::string_view name = find_algorithm(collective, choice.algorithm)->name;
    const auto n = static_cast<double>(bytes);
    const double segment = choice.segment_bytes > 0 ? choice.segment_bytes : n;
    switch (collective) {
      case Collective::allreduce:
        return allreduce(name, n, segment);
      case Collective::alltoall:
        return alltoall(name, n, choice.max_requests);
      case Collective::bcast:
        return bcast(name, n, segment);
      case Collective::reduce:
        return reduce(name, n, segment);
      case Collective::allgather:
        return allgather(name, n);
      case Collective::reduce_scatter:
        return reduce_scatter(name, n);
      default:
        return barrier(name);
    }
  }

 private:
  double builtin(Collective collective, double n) const {
    const auto bytes = static_cast<Bytes>(n);
    return of(collective, builtin_choice(collective, ranks_, bytes), bytes);
  }

  // Sums cost(distance) over distances 1, 2, 4, ... below the limit.
  template <typename Cost>
  static double doubling(int limit, const Cost& cost) {
    double total = 0;
    for (int distance = 1; distance < limit; distance *= 2)
      total += cost(static_cast<double>(distance));
    return total;
  }

  // Surplus ranks hand their data to a neighbour before, or take the result after, the main phase.
  double fold(double n) const {
    return ranks_ == power_of_two_ ? 0 : t_.step(n, 1, std::max(k_ / 2, 1.0));
  }

  double recursive_halving(double n) const {
    return doubling(power_of_two_, [&](double d) {
      return t_.step(n / (2 * d), d, k_) + t_.reduce(n / (2 * d), k_);
    });
  }

  double doubling_allgather(double n) const {
    return doubling(power_of_two_, [&](double d) { return t_.step(n / (2 * d), d, k_); });
  }

  // The root talks to everyone, either all at once or one after the other.
  double star(double n, bool in_turn) const {
    const double remote = t_.ranks - k_;
    const double wait =
        t_.is_rendezvous(n) && in_turn ? t_.network_delay(n) : t_[Constant::send_overhead];
    return t_.step(0, t_.ranks, 1) + remote * (wait + t_.over_adapter(n, 1)) +
           (k_ - 1) * (t_[Constant::send_overhead] + t_.copy(n, 1));
  }

  double binomial_to_root(double n, bool halving, bool adds) const {
    return doubling(ranks_, [&](double d) {
      const double active = std::max(k_ / (2 * d), 1.0);
      const double bytes = halving ? n * d / t_.ranks : n;
      return t_.step(bytes, d, active) + (adds ? t_.reduce(bytes, active) : 0);
    });
  }

  // Open MPI numbers these trees level by level, so the wide levels all cross the network.
  double binary_tree(double n, double segment, bool adds, bool keeps_neighbours) const {
    double fill = 0;
    double slowest = 0;
    for (int distance = 1; 2 * distance <= ranks_; distance *= 2) {
      const double d = distance;
      const double active = keeps_neighbours ? std::max(k_ / (2 * d), 1.0) : std::min(k_, d);
      const double level =
          t_.step(2 * segment, 1.5 * d, active) + (adds ? 2 * t_.reduce(segment, active) : 0);
      fill += level;
      slowest = std::max(slowest, level);
    }
    return fill + (std::ceil(n / segment) - 1) * slowest;
  }

  double chains(double n, double segment, double count, bool adds) const {
    const double lines = std::min(count, t_.ranks - 1);
    const double work = adds ? t_.reduce(segment, 1) : 0;
    const double crossing = t_.nodes > 1 ? 1 / k_ : 0;
    const double hop =
        crossing * t_.step(segment, k_, 1) + (1 - crossing) * t_.step(segment, 0, 1) + work;
    const double root = lines * (t_.step(segment, t_.ranks / lines, 1) + work);
    return (std::ceil((t_.ranks - 1) / lines) - 1) * hop + std::ceil(n / segment) * root;
  }

  double allreduce(std::string_view name, double n, double segment) const {
    if (name == "basic_linear") return reduce("linear", n, n) + star(n, false);
    if (name == "nonoverlapping")
      return builtin(Collective::reduce, n) + builtin(Collective::bcast, n);
    const double folded = ranks_ == power_of_two_ ? 0 : 1;
    if (name == "recursive_doubling") {
      return t_.copy(n, k_) + t_.scratch(n) + 2 * fold(n) + folded * t_.reduce(n, k_) +
             doubling(power_of_two_,
                      [&](double d) { return t_.step(n, d, k_) + t_.reduce(n, k_); });
    }
    if (name.ends_with("ring")) {
      const double phases =
          name == "ring" ? 1 : std::max(std::floor(n / (t_.ranks * segment)), 1.0);
      const double block = n / t_.ranks;
      return t_.copy(n, k_) + t_.scratch(block) + t_.reduce(n - block, k_) +
             (t_.ranks - 1) * (phases * t_.ring_step(block / phases) + t_.ring_step(block));
    }
    return t_.copy(n, k_) + t_.scratch(n) + recursive_halving(n) + doubling_allgather(n) +
           2 * fold(n / 2) + fold(n) + folded * t_.reduce(n / 2, k_);
  }

  double alltoall(std::string_view name, double b, int max_requests) const {
    const double remote = t_.ranks - k_;
    if (name == "modified_bruck") {
      const double half = t_.ranks / 2;
      const double packing = 2 * t_.copy(b * half, k_) + half * t_[Constant::block_overhead];
      return 2 * t_.copy(b * t_.ranks, k_) + t_.scratch(b * t_.ranks) +
             doubling(ranks_, [&](double d) { return t_.step(b * half, d, k_) + packing; });
    }
    const double wire = remote * t_.over_adapter(b, k_);
    const double local = (k_ - 1) * t_.through_memory(b, k_);
    const double delays = remote * t_.network_delay(b) + (k_ - 1) * t_.memory_delay(b);
    const double own = t_.copy(b, k_);
    // A lock-step round waits for its slowest pair.
    if (name == "pairwise" || name == "two_proc")
      return own + (wire + local + delays) * (1 + t_[Constant::lockstep]);
    const double in_flight = max_requests > 0 ? max_requests : t_.ranks - 1;
    const double posting =
        (t_.ranks - 1) * (t_[Constant::send_overhead] * (t_.is_rendezvous(b) ? 3 : 2) +
                          in_flight * t_[Constant::matching]);
    const double crowding = 1 + t_[Constant::incast] * std::log2(std::max(in_flight * k_, 1.0));
    return own + delays / in_flight + std::hypot(posting + local, wire * crowding);
  }

  double bcast(std::string_view name, double n, double segment) const {
    if (name == "basic_linear") return star(n, false);
    if (name == "chain" || name == "pipeline")
      return chains(n, segment, name == "chain" ? 4 : 1, false);
    if (name == "binary_tree") return binary_tree(n, segment, false, false);
    if (name == "split_binary_tree")
      return binary_tree(n / 2, n / 2, false, false) + t_.step(n / 2, 1, k_);
    if (name == "binomial")
      return doubling(ranks_, [&](double d) { return t_.step(n, d, std::min(k_, d)); });
    if (name == "knomial") {
      double total = 0;
      for (int distance = 1; distance < ranks_; distance *= 4) {
        const double children = std::min(3, (ranks_ - 1) / distance);
        total += t_.step(children * n, 2.0 * distance, std::max(k_ / (4.0 * distance), 1.0));
      }
      return total;
    }
    const double gathering = name == "scatter_allgather"
                                 ? doubling_allgather(n) + fold(n)
                                 : (t_.ranks - 1) * t_.ring_step(n / t_.ranks);
    return binomial_to_root(n, true, false) + gathering;
  }

  double reduce(std::string_view name, double n, double segment) const {
    if (name == "linear") return star(n, true) + (t_.ranks - 1) * t_.reduce(n, 1) + t_.scratch(n);
    if (name == "rabenseifner") {
      return t_.copy(n, k_) + 2 * t_.scratch(n) + 2 * fold(n / 2) + recursive_halving(n) +
             binomial_to_root(n, true, false);
    }
    const double buffers = t_.scratch(n) + t_.scratch(segment);
    if (name == "chain" || name == "pipeline")
      return buffers + chains(n, segment, name == "chain" ? 4 : 1, true);
    if (name == "binary") return buffers + binary_tree(n, segment, true, false);
    if (name == "in-order_binary")
      return buffers + binary_tree(n, segment, true, true) + t_.step(n, t_.ranks, 1);
    return buffers + binomial_to_root(n, false, true);
  }

  double allgather(std::string_view name, double b) const {
    const double n = b * t_.ranks;
    if (name == "linear") return binomial_to_root(n, true, false) + builtin(Collective::bcast, n);
    if (name == "ring" || name == "two_proc")
      return t_.copy(b, k_) + (t_.ranks - 1) * t_.ring_step(b);
    if (name == "neighbor")
      return t_.copy(b, k_) + t_.ring_step(b) + (t_.ranks / 2 - 1) * t_.ring_step(2 * b);
    const double rounds =
        doubling(ranks_, [&](double d) { return t_.step(b * std::min(d, t_.ranks - d), d, k_); });
    // Bruck ends by rotating the whole result.
    return t_.copy(b, k_) + rounds + (name == "bruck" ? 1.5 * t_.copy(n, k_) + t_.scratch(n) : 0);
  }

  double reduce_scatter(std::string_view name, double n) const {
    const double block = n / t_.ranks;
    if (name == "non-overlapping") return builtin(Collective::reduce, n) + star(block, false);
    if (name == "ring") {
      return t_.copy(n, k_) + t_.scratch(n) + t_.reduce(n - block, k_) +
             (t_.ranks - 1) * t_.ring_step(block);
    }
    const double setup = t_.copy(n, k_) + 1.5 * t_.scratch(n) + fold(n) + fold(block);
    if (name == "butterfly") return setup + recursive_halving(n) + t_.step(block, t_.ranks / 2, k_);
    // Recursive halving sends the largest piece the farthest.
    return setup + doubling(power_of_two_, [&](double d) {
             const double piece = n * d / power_of_two_;
             return t_.step(piece, d, k_) + t_.reduce(piece, k_);
           });
  }

  double barrier(std::string_view name) const {
    if (name == "linear") return 2 * star(0, false);
    if (name == "double_ring") return 2 * t_.ranks * t_.ring_step(0);
    if (name == "tree") return 2 * binomial_to_root(0, false, false);
    if (name == "bruck") return doubling(ranks_, [&](double d) { return t_.step(0, 1.5 * d, k_); });
    return doubling_allgather(0) + 2 * fold(0);
  }

  Transfers t_;
  int ranks_;
  int power_of_two_;
  double k_;
};

}  // namespace

double cost_us(const Physics& physics, const Cell& cell, const Choice& choice) {
  return AlgorithmCost(physics, cell.shape).of(cell.collective, choice, cell.bytes);
}

}  // namespace hatmpi
