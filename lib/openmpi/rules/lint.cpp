#include "openmpi/rules/lint.hpp"

#include <fmt/format.h>

#include <set>

#include "openmpi/cell.hpp"
#include "openmpi/releases.hpp"
#include "openmpi/rules/han_rules.hpp"
#include "openmpi/rules/json_reader.hpp"

namespace hatmpi {
namespace {

// The communicator sizes that a block really serves. One rank never reaches coll/tuned.
struct ServedRanks {
  int block = 0;
  int first = 2;
  int last = max_ranks;
};

bool forces_any(const std::map<Bytes, Rule>& sizes) {
  return std::any_of(sizes.begin(), sizes.end(),
                     [](const auto& entry) { return entry.second.algorithm != 0; });
}

class RulesLinter {
 public:
  RulesLinter(const std::optional<Version>& openmpi, bool assume_commutative)
      : openmpi_(openmpi), assume_commutative_(assume_commutative) {}

  void check(const ParsedRules& parsed) {
    parsed_ = &parsed;
    for (const auto& problem : parsed.problems) error(problem.line, problem.message);
    if (parsed.first_stray_text > 0) {
      warning(parsed.first_stray_text,
              "text outside a # comment is skipped, but any digit added to it would be read as a "
              "number");
    }
    check_dialect(parsed.dialect);
    for (const auto& [collective, blocks] : parsed.rules) check_collective(collective, blocks);
  }

  void error(int line, std::string message) {
    findings_.insert({line, LintSeverity::error, std::move(message)});
  }
  std::vector<LintFinding> findings() const { return {findings_.begin(), findings_.end()}; }

 private:
  void warning(int line, std::string message) {
    findings_.insert({line, LintSeverity::warning, std::move(message)});
  }

  // An error for a version known to be affected, and a warning when the version is unknown.
  void for_version(bool affected, int line, std::string message) {
    if (!openmpi_) return warning(line, std::move(message));
    if (affected) error(line, std::move(message));
  }

  int line_of(Collective collective, int block, Bytes key = whole_block) const {
    const auto& lines = parsed_->lines;
    auto found = lines.find({collective, block, key});
    if (found == lines.end()) found = lines.find({collective, whole_collective, whole_block});
    return found != lines.end() ? found->second : 0;
  }

  void check_dialect(Dialect dialect) {
    if (dialect == Dialect::json) {
      return for_version(openmpi_ < openmpi_6, 1,
                         "Open MPI before 6.0 drops a JSON rules file silently");
    }
    for_version(
        openmpi_ >= openmpi_6, 1,
        "Open MPI 6.0 misreads the classic format: every block moves down one range of ranks");
    if (dialect != Dialect::classic_v2) return;
    for_version(
        openmpi_ && !rules_hold_request_limit(*openmpi_), 1,
        "rule-file-version-2 needs Open MPI 4.1.8 or 5.0.7; earlier ones drop the file silently");
  }

  void check_collective(Collective collective, const ByRanksAndKey<Rule>& blocks) {
    for (auto block = blocks.begin(); block != blocks.end(); ++block) {
      const auto next = std::next(block);
      const ServedRanks ranks{
          block->first, block == blocks.begin() ? 2 : std::max(2, block->first),
          next == blocks.end() ? max_ranks : std::min(next->first - 1, max_ranks)};
      if (ranks.last < ranks.first || !forces_any(block->second)) continue;
      check_reach(collective, ranks);
      check_sizes(collective, ranks, block->second);
      for (const auto& [key, rule] : block->second) check_rule(collective, ranks, key, rule);
    }
  }

  void check_reach(Collective collective, const ServedRanks& ranks) {
    const int line = line_of(collective, ranks.block);
    const std::string name = name_of(collective);
    if (ranks.block > ranks.first) {
      warning(line, fmt::format("the first {} block also serves communicators smaller than {}; "
                                "begin with a 1-rank block of algorithm 0",
                                name, ranks.block));
    }
    if (ranks.last == max_ranks) {
      warning(line, fmt::format("the last {} block serves every larger communicator too; end with "
                                "a block of algorithm 0",
                                name));
    }
    const auto& han_since = facts_of(collective).han_since;
    if (han_since && openmpi_ >= std::max(*han_since, openmpi_5)) {
      warning(line_of(collective, whole_collective),
              fmt::format("across nodes han takes {} before these rules, unless it is outranked or "
                          "hands it over",
                          name));
    }
  }

  void check_sizes(Collective collective, const ServedRanks& ranks, std::map<Bytes, Rule> sizes) {
    merge_repeats(sizes);
    if (sizes.size() < 2) return;
    const int line = line_of(collective, ranks.block, std::next(sizes.begin())->first);
    const std::string name = name_of(collective);
    if (collective == Collective::gather || collective == Collective::scatter) {
      error(line, name +
                      " is split by size, which its ranks need not agree on: wrong data or "
                      "MPI_ERR_TRUNCATE; keep one rule per block");
    } else if (facts_of(collective).keyed_by_ignored_arguments) {
      error(line,
            name + " is split by size, which " + size_split_hazard + "; keep one rule per block");
    } else if (collective == Collective::alltoall &&
               algorithm_name(collective, choice_of(collective, sizes.begin()->second)) ==
                   "modified_bruck") {
      warning(line,
              "an in-place alltoall looks up size 0 however large it is; sizes here are bytes per "
              "peer times ranks");
    } else if (facts_of(collective).size_key == SizeKey::none) {
      warning(line, name + " always looks up size 0, so later rules never apply");
    } else if (collective == Collective::scan || collective == Collective::exscan) {
      warning(line, name + " looks up the type's size times ranks, whatever the count");
    }
  }

  void check_rule(Collective collective, const ServedRanks& ranks, Bytes key, const Rule& rule) {
    const Algorithm* algorithm = find_algorithm(collective, rule.algorithm);
    if (algorithm == nullptr) return;
    const int line = line_of(collective, ranks.block, key);
    const std::string name =
        fmt::format("{} {} ({})", name_of(collective), rule.algorithm, algorithm->name);
    if (algorithm->since > oldest_openmpi) {
      for_version(
          openmpi_ < algorithm->since, line,
          fmt::format("{} needs Open MPI {}; before that a matching call aborts the application",
                      name, to_string(algorithm->since)));
    }
    check_hazard(collective, ranks, rule, line, name);
    check_fallback(collective, ranks, key, rule, line, name);
    if (collective == Collective::allgather && algorithm->name == "bruck" && rule.fan < 2 &&
        openmpi_ >= openmpi_6) {
      error(line, name + " takes its radix from the fan-in/out column; write 2 there");
    }
    if (collective == Collective::alltoall && algorithm->name == "linear_sync" &&
        rule.max_requests == 0) {
      warning(line, name +
                        " without a request limit has none, whatever "
                        "coll_tuned_alltoall_algorithm_max_requests says");
    }
  }

  void check_hazard(Collective collective, const ServedRanks& ranks, const Rule& rule, int line,
                    const std::string& name) {
    const Hazard hazard =
        hazard_of(collective, choice_of(collective, rule), openmpi_.value_or(oldest_openmpi));
    Strings leaks;
    for (const auto other : facts_of(collective).leaks_into) leaks.push_back(name_of(other));
    const std::string also = leaks.empty() ? "" : "; the rule leaks into " + join(leaks, ", ");
    const std::string does = " " + explanation_of(hazard);
    if (hazard == Hazard::non_commutative && !assume_commutative_) {
      error(line, name + does + also + " (--assume-commutative accepts this)");
    } else if (hazard == Hazard::two_ranks_only && ranks.last > 2) {
      error(line, name + does + ", and this block serves more");
    } else if (hazard == Hazard::mixed_types) {
      const bool sparbit = name.ends_with("(sparbit)");
      error(line, name + (rule.segment_bytes > 0 ? " with segments" : "") + does +
                      (sparbit ? " or MPI_IN_PLACE" : "") + also);
    } else if (hazard == Hazard::gapped_types || hazard == Hazard::in_place ||
               hazard == Hazard::shifted_types) {
      const auto& mended = find_algorithm(collective, rule.algorithm)->mended_in;
      error(line, name + does + (mended ? "; Open MPI " + to_string(*mended) + " mends it" : ""));
    }
  }

  // At the rule's smallest size, for the block's smallest communicator and an odd one.
  void check_fallback(Collective collective, const ServedRanks& ranks, Bytes key, const Rule& rule,
                      int line, const std::string& name) {
    for (const int size : {ranks.first, std::min(ranks.first | 1, ranks.last)}) {
      const int real =
          after_fallbacks(collective, choice_of(collective, rule), size, key).algorithm;
      if (real == rule.algorithm) continue;
      return warning(line, fmt::format("{} falls back to {} at {} ranks and size {}", name,
                                       algorithm_name(collective, Choice::tuned(real)), size, key));
    }
  }

  std::optional<Version> openmpi_;
  bool assume_commutative_;
  const ParsedRules* parsed_ = nullptr;
  std::set<LintFinding> findings_;
};

}  // namespace

std::vector<LintFinding> lint_rules(std::string_view text, const std::optional<Version>& openmpi,
                                    bool assume_commutative) {
  RulesLinter linter(openmpi, assume_commutative);
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) {
    text.remove_prefix(byte_order_mark.size());
    if (text.starts_with(classic_v2_header) || trim(text).starts_with('{')) {
      linter.error(1,
                   "the byte order mark hides the format from Open MPI; save the file without it");
    }
  }
  if (trim(text).starts_with('{')) {
    // A block for one placement of ranks hides later blocks only from that placement.
    for (const char* placement : {"any", "one-per-node", "single-node"}) {
      linter.check(read_json_rules(text, placement));
    }
  } else if (looks_like_han_rules(text)) {
    // Without a version, it is enough that one of them reads the file.
    return lint_han_rules(text, openmpi.value_or(openmpi_5));
  } else {
    linter.check(read_rules(text));
  }
  return linter.findings();
}

}  // namespace hatmpi
