#include "probe/ucc_info.hpp"

#include "openmpi/version.hpp"
#include "probe/dumps/ucx_sections.hpp"
#include "support/regex.hpp"

namespace hatmpi {

Text ucc_version_in(const Strings& lines) {
  constexpr std::string_view label = "# UCC version=";
  for (const auto& line : lines) {
    const Strings words = line.starts_with(label) ? split(line.substr(label.size())) : Strings{};
    if (!words.empty() && parse_version(words[0])) return words[0];
  }
  return std::nullopt;
}

Strings take_ucc_sections(Strings& lines) {
  static const Regex heading(R"(^\[.*\b(vendor|model|team_size|ppn|sock|nnodes)=.*\]$)");
  Strings headings;
  std::string open;
  for (auto& raw : lines) {
    const std::string line = trim(raw);
    if (line.starts_with('[') && heading.is_in(line))
      open = line;
    else if (!line.empty() && !line.starts_with('#') && !line.starts_with("UCC_"))
      open.clear();
    if (open.empty() || line.starts_with('#')) continue;
    if (line.starts_with("UCC_TL_UCP_TUNE")) headings.push_back(open);
    raw.clear();
  }
  return headings;
}

void note_ucc_sections(const Strings& headings, Machine& machine) {
  const auto count = std::ranges::count_if(headings, [&](const std::string& heading) {
    const auto pattern_for = [&](const std::string& key) {
      for (const auto& filter : split(heading, "[ ]")) {
        if (filter.starts_with(key)) return filter.substr(key.size());
      }
      return std::string("*");
    };
    return may_have_processor(machine, pattern_for("vendor="), pattern_for("model="));
  });
  if (count > 0) machine.stack.ucc_sections = count;
}

}  // namespace hatmpi
