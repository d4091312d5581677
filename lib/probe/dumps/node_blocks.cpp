#include "probe/dumps/node_blocks.hpp"

#include <fmt/format.h>

#include "probe/dumps/port_listing.hpp"
#include "support/regex.hpp"

namespace hatmpi {
namespace {

struct NodeBlock {
  std::string hosts;
  std::int64_t nodes = 1;
  std::vector<Port> ports = {};
};

bool is_a_rule(const std::string& line) {
  const std::string text = trim(line);
  return text.size() >= 8 && text.find_first_not_of('-') == std::string::npos;
}

// Such as "node[01-15,20] (16)" between two rules. A title has no digit, or has spaces.
std::optional<NodeBlock> heading_at(const Strings& lines, size_t i) {
  static const Regex hosts(R"(^[a-z][][a-z0-9.,-]*[0-9][][a-z0-9.,-]*( \([0-9]+\))?$)");
  static const Regex range("([0-9]{1,6})-([0-9]{1,6})[],]");
  if (i + 2 >= lines.size() || !is_a_rule(lines[i]) || !is_a_rule(lines[i + 2]))
    return std::nullopt;
  const std::string text = trim(lines[i + 1]);
  if (!hosts.is_in(text)) return std::nullopt;
  NodeBlock block{text.substr(0, text.find(' ')), std::ssize(split(text, ","))};
  for (const auto& found : range.find_all(text)) {
    const Strings ends = split(found, "-],");
    block.nodes += std::max(std::stoi(ends.at(1)) - std::stoi(ends.at(0)), 0);
  }
  return block;
}

std::string outline_of(const std::vector<Port>& ports) {
  std::string text;
  for (const Port& port : ports)
    text += fmt::format("{} {} {}\n", port_name(port), port.state.value_or(""),
                        port.rate_gbps.value_or(0));
  return text;
}

}  // namespace

std::vector<Port> take_ports_of_one_node(Strings& lines, const std::string& source,
                                         Strings& warnings) {
  std::vector<Port> ports;
  std::vector<NodeBlock> kinds;
  std::map<std::string, size_t> kind_of_outline;
  for (size_t first = 0, end = 1; first < lines.size(); first = end++) {
    while (end < lines.size() && !heading_at(lines, end)) ++end;
    const auto start = lines.begin() + static_cast<std::ptrdiff_t>(first);
    Strings part(start, lines.begin() + static_cast<std::ptrdiff_t>(end));
    std::optional<NodeBlock> block = heading_at(part, 0);
    append(block ? block->ports : ports, take_port_listings(part));
    std::move(part.begin(), part.end(), start);
    if (!block || block->ports.empty()) continue;
    const auto [kind, is_new] = kind_of_outline.try_emplace(outline_of(block->ports), kinds.size());
    if (is_new)
      kinds.push_back(*block);
    else
      kinds[kind->second].nodes += block->nodes;
  }
  if (kinds.empty()) return ports;
  const NodeBlock usual = *std::ranges::max_element(kinds, {}, &NodeBlock::nodes);
  Strings odd;
  for (const NodeBlock& kind : kinds) {
    // The same nodes can come again, with another tool's output.
    if (kind.hosts == usual.hosts)
      append(ports, kind.ports);
    else
      odd.push_back(kind.hosts);
  }
  if (!odd.empty()) {
    warnings.push_back(
        fmt::format("{} holds several nodes whose adapters differ, so only those of {} are read, "
                    "and not those of {}",
                    source, cite(usual.hosts), cite(join(odd, ", "))));
  }
  return ports;
}

}  // namespace hatmpi
