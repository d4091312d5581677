#include "replay/call_trace.hpp"

namespace hatmpi {

bool are_one_collective(const Step& a, const Step& b, size_t ranks) {
  using enum Collective;
  const bool has_blocks = a.collective == alltoallv || a.collective == alltoallw;
  const bool sizes_may_differ =
      has_blocks ||
      contains(std::array{allgatherv, gatherv, scatterv, reduce_scatter}, a.collective);
  const auto shared = [](const Step& step) {
    return std::tie(step.collective, step.nonblocking, step.in_place, step.non_commutative,
                    step.peer);
  };
  return shared(a) == shared(b) && (sizes_may_differ || a.bytes == b.bytes) &&
         static_cast<size_t>(a.peer) < ranks && b.blocks.size() == (has_blocks ? ranks : 0);
}

Layout CallTrace::layout() const {
  std::map<int, int> ranks_on;
  int most = 0;
  for (const int node : nodes) most = std::max(most, ++ranks_on[node]);
  return {static_cast<int>(ranks_on.size()), {most}};
}

size_t CallTrace::calls() const {
  size_t count = 0;
  for (const auto& of_rank : steps) {
    count += std::count_if(of_rank.begin(), of_rank.end(),
                           [](const Step& step) { return step.is_made(); });
  }
  return count;
}

std::set<int> CallTrace::replaceable() const {
  std::set<int> findings;
  for (const auto& of_rank : steps) {
    for (const Step& step : of_rank) {
      if (step.is_replacement) findings.insert(step.finding);
    }
  }
  return findings;
}

}  // namespace hatmpi
