#include "openmpi/rules/writer.hpp"

#include <fmt/format.h>

#include "openmpi/releases.hpp"
#include "support/document.hpp"

namespace hatmpi {
namespace {

std::string commented(const std::string& numbers, const std::string& comment) {
  return fmt::format("{:<26} # {}\n", numbers, comment);
}

std::string write_classic(const RuleSet& rules, bool with_requests) {
  // Open MPI drops the file when anything comes before the version line.
  std::string text = with_requests ? fmt::format("{}\n", classic_v2_header) : "";
  text += "# Written by hatmpi; tuning.yaml gives the reason for each rule.\n";
  text += fmt::format("# A rule is: from size, algorithm, fan-in/out, segment size{}\n",
                      with_requests ? ", request limit" : "");
  text += commented(std::to_string(rules.size()), "collectives");
  for (const auto& [collective, blocks] : rules) {
    const bool scaled = facts_of(collective).size_key == SizeKey::bytes_times_ranks;
    text +=
        commented(std::to_string(static_cast<int>(collective)),
                  name_of(collective) + (scaled ? "; sizes are bytes per peer times ranks" : ""));
    text += commented(std::to_string(blocks.size()), "communicator sizes");
    for (const auto& [ranks, sizes] : blocks) {
      text += commented(std::to_string(ranks), "from this many ranks");
      text += commented(std::to_string(sizes.size()), "rules");
      for (const auto& [key, rule] : sizes) {
        auto line = fmt::format("{} {} {} {}", key, rule.algorithm, rule.fan, rule.segment_bytes);
        if (with_requests) line += fmt::format(" {}", rule.max_requests);
        text += commented(line, algorithm_name(collective, choice_of(collective, rule)));
      }
    }
  }
  return text;
}

Document json_rules(const std::map<Bytes, Rule>& sizes) {
  Document list = Document::array();
  for (const auto& [key, rule] : sizes) {
    if (!list.empty()) list.back()["msg_size_max"] = key - 1;
    Document entry{{"msg_size_min", key}, {"msg_size_max", "inf"}, {"alg", rule.algorithm}};
    if (rule.fan > 0) entry["faninout"] = rule.fan;
    if (rule.segment_bytes > 0) entry["seg_size"] = rule.segment_bytes;
    if (rule.max_requests > 0) entry["reqs"] = rule.max_requests;
    list.push_back(entry);
  }
  return list;
}

std::string write_json(const RuleSet& rules) {
  Document collectives = Document::object();
  for (const auto& [collective, blocks] : rules) {
    Document list = Document::array();
    for (auto block = blocks.begin(); block != blocks.end(); ++block) {
      // Any block that matches, even one of algorithm 0, bypasses the defaults for one rank per
      // node.
      if (block->second == std::map<Bytes, Rule>{{0, {}}}) continue;
      Document entry{{"comm_size_min", block->first}};
      // Open MPI takes "inf" for -1 here, which nothing matches.
      if (std::next(block) != blocks.end()) entry["comm_size_max"] = std::next(block)->first - 1;
      entry["rules"] = json_rules(block->second);
      list.push_back(entry);
    }
    collectives[name_of(collective)] = list;
  }
  return to_json({{"rule_file_version", 3}, {"module", "tuned"}, {"collectives", collectives}});
}

}  // namespace

Dialect dialect_for(const Version& openmpi, const RuleSet& rules, bool site_limits_requests) {
  if (openmpi >= openmpi_6) return Dialect::json;
  if (!rules_hold_request_limit(openmpi)) return Dialect::classic;
  // Without the fifth column, a rule would inherit the site's limit, which it was not timed with.
  const bool needs_column = (site_limits_requests && rules.contains(Collective::alltoall)) ||
                            std::any_of(rules.begin(), rules.end(), [](const auto& entry) {
                              return has_request_limit(entry.second);
                            });
  return needs_column ? Dialect::classic_v2 : Dialect::classic;
}

std::string write_rules(const RuleSet& rules, Dialect dialect) {
  if (dialect == Dialect::json) return write_json(rules);
  return write_classic(rules, dialect == Dialect::classic_v2);
}

}  // namespace hatmpi
