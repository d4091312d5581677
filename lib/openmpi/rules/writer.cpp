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
    for (const auto& [ranks, sizes] : blocks) {
      if (!list.empty()) list.back()["comm_size_max"] = ranks - 1;
      list.push_back(
          {{"comm_size_min", ranks}, {"comm_size_max", "inf"}, {"rules", json_rules(sizes)}});
    }
    collectives[name_of(collective)] = list;
  }
  return to_json({{"rule_file_version", 3}, {"module", "tuned"}, {"collectives", collectives}});
}

}  // namespace

Dialect dialect_for(const Version& openmpi, const RuleSet& rules) {
  if (openmpi >= openmpi_6) return Dialect::json;
  if (!rules_hold_request_limit(openmpi)) return Dialect::classic;
  for (const auto& collective : rules) {
    for (const auto& block : collective.second) {
      for (const auto& rule : block.second) {
        if (rule.second.max_requests > 0) return Dialect::classic_v2;
      }
    }
  }
  return Dialect::classic;
}

std::string write_rules(const RuleSet& rules, Dialect dialect) {
  if (dialect == Dialect::json) return write_json(rules);
  return write_classic(rules, dialect == Dialect::classic_v2);
}

std::string write_han_rules(const HanRules& rules) {
  std::string text = fmt::format("{}\n", rules.size());
  for (const auto& [collective, blocks] : rules) {
    text += fmt::format("{}\n1\nglobal_communicator\n{}\n", name_of(collective), blocks.size());
    for (const auto& [ranks, sizes] : blocks) {
      text += fmt::format("{}\n{}\n", ranks, sizes.size());
      for (const auto& [key, component] : sizes) {
        text += fmt::format("{} {}\n", key, name_of(component));
      }
    }
  }
  return text;
}

}  // namespace hatmpi
