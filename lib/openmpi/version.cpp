#include "openmpi/version.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>

#include "support/text.hpp"

namespace hatmpi {

std::optional<Version> parse_version(std::string_view text) {
  if (text.starts_with('v') || text.starts_with('V')) text.remove_prefix(1);
  if (has_text(text, ",") || has_control_character(text)) return std::nullopt;
  std::array<int, 3> numbers{};
  for (int& number : numbers) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    if (digits.size() > 4) return std::nullopt;
    std::from_chars(digits.begin(), digits.end(), number);
    if (!text.substr(digits.size()).starts_with('.')) break;
    text.remove_prefix(digits.size() + 1);
  }
  if (numbers[0] == 0) return std::nullopt;
  return Version{numbers[0], numbers[1], numbers[2]};
}

std::string to_string(const Version& version) {
  return fmt::format("{}.{}.{}", version.major, version.minor, version.patch);
}

}  // namespace hatmpi
