#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace hatmpi {

struct Version {
  int major = 0;
  int minor = 0;
  int patch = 0;
  auto operator<=>(const Version&) const = default;
};

// "5", "4.1", "v5.0.7", "4.1.7rc1". Parts left out are zero, which is the cautious reading.
std::optional<Version> parse_version(std::string_view text);
std::string to_string(const Version& version);

}  // namespace hatmpi
