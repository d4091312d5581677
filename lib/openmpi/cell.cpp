#include "openmpi/cell.hpp"

#include <set>

#include "support/text.hpp"

namespace hatmpi {

std::optional<std::vector<int>> parse_densities(const std::string& text) {
  constexpr int max_ranks_per_node = 16384;
  std::set<int> counts;
  for (const auto& word : split(text, ", ")) {
    const auto count = parse_integer(word);
    if (!count || *count < 1 || *count > max_ranks_per_node) return std::nullopt;
    counts.insert(static_cast<int>(*count));
  }
  if (counts.empty() || counts.size() > 16) return std::nullopt;
  return std::vector<int>(counts.begin(), counts.end());
}

}  // namespace hatmpi
