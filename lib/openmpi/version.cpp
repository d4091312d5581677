#include "openmpi/version.hpp"

#include <fmt/format.h>

#include <array>

#include "support/text.hpp"

namespace hatmpi {

std::optional<Version> parse_version(std::string_view text) {
  if (text.starts_with('v') || text.starts_with('V')) text.remove_prefix(1);
  if (has_text(text, ",") || has_control_character(text)) return std::nullopt;
  const Strings parts = split(text.substr(0, text.find_first_not_of("0123456789.")), ".");
  std::array<int, 3> numbers{};
  for (size_t i = 0; i < std::min(parts.size(), numbers.size()); ++i) {
    const auto number = parse_integer(parts[i]);
    if (!number || *number > 9999) return std::nullopt;
    numbers.at(i) = static_cast<int>(*number);
  }
  if (numbers[0] == 0) return std::nullopt;
  return Version{numbers[0], numbers[1], numbers[2]};
}

std::string to_string(const Version& version) {
  return fmt::format("{}.{}.{}", version.major, version.minor, version.patch);
}

}  // namespace hatmpi
