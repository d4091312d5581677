#include "workload/saving.hpp"

#include <cmath>

namespace hatmpi {

double message_cost(double bytes) {
  // About 1.3 us at 100 Gb/s.
  constexpr double bytes_per_latency = 16 * KiB;
  return 1 + bytes / bytes_per_latency;
}

double collective_cost(Collective pattern, int ranks, Bytes bytes) {
  const double steps = std::ceil(std::log2(ranks));
  const double others = ranks - 1;
  const auto block = static_cast<double>(bytes);
  const auto in_steps = [steps](double total) { return steps * message_cost(total / steps); };
  switch (pattern) {
    case Collective::bcast:
      return std::min(steps * message_cost(block), 2 * in_steps(block * others / ranks));
    case Collective::alltoall:
      return std::min(others * message_cost(block), steps * message_cost(block * ranks / 2));
    default:
      return in_steps(block * others);
  }
}

}  // namespace hatmpi
