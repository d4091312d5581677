#include "openmpi/rules/json_reader.hpp"

#include <limits>

#include "support/document.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

constexpr Bytes unbounded = std::numeric_limits<Bytes>::max();
constexpr size_t max_json_ranges = 4096;

void require_keys(const Document& object, const Strings& known) {
  if (!object.is_object()) throw InputError("expected an object, found {}", object.type_name());
  for (const auto& entry : object.items()) {
    if (contains(known, entry.key())) continue;
    throw InputError("Open MPI ignores the key {}; {}", cite(entry.key()),
                     suggest(entry.key(), known));
  }
}

Bytes json_number(const Document& object, const std::string& key, Bytes otherwise, Bytes max) {
  if (!object.contains(key)) return otherwise;
  const Document& value = object[key];
  if (otherwise == unbounded && value.is_string() && lower(value.get<std::string>()) == "inf") {
    return unbounded;
  }
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > static_cast<std::uint64_t>(max)) {
    throw InputError("{} must be a whole number from 0 to {}", key, max);
  }
  return value.get<Bytes>();
}

int json_count(const Document& object, const std::string& key) {
  return static_cast<int>(json_number(object, key, 0, std::numeric_limits<int>::max()));
}

// Paints the ranges from last to first, so that the first match wins.
template <typename Key, typename Value, typename Read>
std::map<Key, Value> flatten(const Document& list, const std::string& prefix, Key first,
                             const Value& otherwise, const Read& read) {
  if (!list.is_array() || list.size() > max_json_ranges) {
    throw InputError("expected a list of at most {} {} ranges", max_json_ranges, prefix);
  }
  constexpr Bytes largest = std::numeric_limits<Key>::max() - 1;
  std::map<Key, Value> table{{first, otherwise}};
  for (auto entry = list.rbegin(); entry != list.rend(); ++entry) {
    const Value value = read(*entry);
    const Bytes low = std::max<Bytes>(json_number(*entry, prefix + "_min", 0, largest), first);
    const Bytes high = json_number(*entry, prefix + "_max", unbounded, largest);
    if (high < low) throw InputError("{0}_max is below {0}_min, so nothing matches", prefix);
    auto end = table.end();
    if (high != unbounded) {
      const auto after = static_cast<Key>(high + 1);
      end = table.try_emplace(after, entry_covering(table, after)).first;
    }
    table.erase(table.lower_bound(static_cast<Key>(low)), end);
    table[static_cast<Key>(low)] = value;
  }
  return table;
}

Rule json_rule(Collective collective, const Document& entry) {
  require_keys(entry, {"msg_size_min", "msg_size_max", "alg", "faninout", "seg_size", "reqs"});
  if (!entry.contains("alg")) throw InputError("a rule of {} has no alg", name_of(collective));
  Rule rule{0, json_count(entry, "faninout"), json_count(entry, "seg_size"),
            json_count(entry, "reqs")};
  const Document& alg = entry["alg"];
  const std::string name =
      alg.is_string() ? alg.get<std::string>() : std::to_string(json_count(entry, "alg"));
  if (name == "0" || lower(name) == "ignore") return rule;
  const Algorithm* algorithm = alg.is_string()
                                   ? find_algorithm(collective, name)
                                   : find_algorithm(collective, json_count(entry, "alg"));
  if (algorithm == nullptr)
    throw InputError("{} has no algorithm {}", name_of(collective), cite(name));
  rule.algorithm = algorithm->id;
  return rule;
}

bool is_for_another(const Document& block, std::string_view distribution) {
  if (!block.is_object() || !block.contains("comm_rank_distribution")) return false;
  const Document& value = block["comm_rank_distribution"];
  const std::string name = value.is_string() ? value.get<std::string>() : "";
  if (const Strings known{"any", "one-per-node", "single-node"}; !contains(known, name)) {
    throw InputError("unknown comm_rank_distribution {}; {}", cite(name), suggest(name, known));
  }
  return name != "any" && name != distribution;
}

int line_at(std::string_view text, size_t offset) {
  const auto before = text.substr(0, offset);
  return static_cast<int>(std::count(before.begin(), before.end(), '\n')) + 1;
}

ByRanksAndKey<Rule> json_blocks(Collective collective, const Document& all,
                                std::string_view distribution) {
  if (!all.is_array()) throw InputError("{} must be a list of blocks", name_of(collective));
  Document list = Document::array();
  for (const auto& block : all) {
    if (!is_for_another(block, distribution)) list.push_back(block);
  }
  const std::map<Bytes, Rule> builtin{{0, Rule{}}};
  return flatten(list, "comm_size", 1, builtin, [&](const Document& block) {
    require_keys(block, {"comm_size_min", "comm_size_max", "comm_rank_distribution", "rules"});
    if (!block.contains("rules"))
      throw InputError("a block of {} has no rules", name_of(collective));
    auto sizes = flatten(block["rules"], "msg_size", Bytes{0}, Rule{},
                         [&](const Document& entry) { return json_rule(collective, entry); });
    if (block.contains("comm_size_max") && block["comm_size_max"].is_string() && sizes != builtin) {
      throw InputError(
          "Open MPI reads a comm_size_max of \"inf\" as -1, so the block never matches; leave the "
          "key out");
    }
    return sizes;
  });
}

}  // namespace

ParsedRules read_json_rules(std::string_view text, std::string_view distribution) {
  ParsedRules result{Dialect::json};
  int line = 0;
  try {
    const auto root = Document::parse(text, [](int depth, auto, auto&) {
      if (depth > 16) throw InputError("nested deeper than the limit of 16 levels");
      return true;
    });
    require_keys(root, {"$schema", "rule_file_version", "module", "collectives"});
    if (json_count(root, "rule_file_version") != 3) throw InputError("rule_file_version must be 3");
    if (!root.contains("module") || root["module"] != "tuned")
      throw InputError("module must be \"tuned\"");
    if (!root.contains("collectives")) throw InputError("there is no \"collectives\" object");
    if (!root["collectives"].is_object()) throw InputError("\"collectives\" must be an object");
    for (const auto& entry : root["collectives"].items()) {
      line = line_at(text, text.find('"' + entry.key() + '"'));
      if (const Strings known = names_of<Collective>(); !contains(known, entry.key())) {
        throw InputError(
            "tuned knows no collective {}, so Open MPI drops the whole file, the other "
            "collectives' rules too; {}",
            cite(entry.key()), suggest(entry.key(), known));
      }
      const Collective collective = from_name<Collective>(entry.key()).value();
      result.lines[{collective, whole_collective, whole_block}] = line;
      result.rules[collective] = json_blocks(collective, entry.value(), distribution);
    }
  } catch (const Document::parse_error& error) {
    line = line_at(text, error.byte);
    result.problems.push_back({line, "not strict JSON (a trailing comma or a missing bracket?)"});
  } catch (const Document::exception&) {
    result.problems.push_back({0, "a number is out of range"});
  } catch (const InputError& error) {
    result.problems.push_back({line, error.what()});
  }
  return result;
}

}  // namespace hatmpi
