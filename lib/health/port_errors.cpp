#include "health/port_errors.hpp"

namespace hatmpi {

void PortErrors::start(const std::vector<Answer>& answers) {
  latest_.clear();
  read(answers);
  first_ = latest_;
}

void PortErrors::read(const std::vector<Answer>& answers) {
  for (const auto& answer : answers)
    latest_[{std::stoul(answer.at("node")), answer.at("counter")}] = std::stod(answer.at("count"));
}

Text PortErrors::rises(const std::vector<NodeName>& nodes) const {
  constexpr size_t most_named = 20;
  Strings parts;
  for (const auto& [counter, count] : latest_) {
    const double rise = count - (first_.contains(counter) ? first_.at(counter) : 0);
    if (rise > 0)
      parts.push_back(
          fmt::format("{} on {} by {:.0f}", counter.second, nodes.at(counter.first).host, rise));
  }
  if (parts.empty()) return std::nullopt;
  if (const size_t count = parts.size(); count > most_named) {
    parts.resize(most_named);
    parts.push_back(fmt::format("and {} more", count - most_named));
  }
  return "error counters rose during the test: " + join(parts, ", ");
}

}  // namespace hatmpi
