#include "machine/facts.hpp"

#include <cmath>

namespace hatmpi {

Document fact_value(const Text& value) { return value ? Document(*value) : Document(); }
Document fact_value(const Count& value) { return value ? Document(*value) : Document(); }

Document fact_value(const Quantity& value) {
  if (!value) return {};
  return *value == std::round(*value) ? Document(std::llround(*value)) : Document(*value);
}

Document fact_value(const std::optional<FabricKind>& value) {
  return value ? Document(name_of(*value)) : Document();
}

Document fact_value(const Strings& value) { return value.empty() ? Document() : Document(value); }

std::string fact_text(const Document& value) {
  if (value.is_null()) return "unknown";
  if (value.is_array()) return join(value.get<Strings>(), ",");
  return value.is_string() ? value.get<std::string>() : value.dump();
}

bool is_plausible(const Fact& fact, const Document& value) {
  if (value.is_number()) return value.get<double>() >= fact.min && value.get<double>() <= fact.max;
  const std::string text = fact_text(value);
  // Writing replaces bytes that are not UTF-8, so the text would change on its way to a file.
  const bool is_utf8 = Document::parse(to_json(text)) == Document(text);
  return value.is_array() || (is_utf8 && !text.empty() && text.size() <= fact.longest_text &&
                              !has_control_character(text));
}

bool has_facts(const Machine& machine) {
  bool any = !machine.ports.empty();
  for_each_fact([&](const Fact&, const auto& value) { any = any || is_known(value); }, machine);
  return any;
}

void fill_unknown(Machine& machine, const Machine& more) {
  for_each_fact(
      [&](const Fact& fact, auto& mine, const auto& theirs) {
        if (is_known(mine)) return;
        mine = theirs;
        const auto origin = more.origins.find(std::string(fact.key));
        if (origin != more.origins.end()) machine.origins.insert(*origin);
      },
      machine, more);
  if (machine.site_rules.empty()) machine.site_rules = more.site_rules;
}

}  // namespace hatmpi
