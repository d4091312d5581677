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

void fill_unknown(Machine& machine, const Machine& more) {
  for_each_fact(
      [](const Fact&, auto& mine, const auto& theirs) {
        if (!is_known(mine)) mine = theirs;
      },
      machine, more);
  if (machine.site_rules.empty()) machine.site_rules = more.site_rules;
}

}  // namespace hatmpi
