#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "support/text.hpp"

namespace hatmpi {

// An enumeration counted from zero gets its spelling in files and flags by declaring
// `constexpr auto spellings(Enum)`, an array in the order of its values.
template <typename Enum>
concept Spelled = requires(Enum value) {
  spellings(value);
};

template <Spelled Enum>
std::string name_of(Enum value) {
  return spellings(value).at(static_cast<size_t>(value));
}

template <Spelled Enum>
Strings names_of() {
  const auto names = spellings(Enum{});
  return {names.begin(), names.end()};
}

template <Spelled Enum>
std::optional<Enum> from_name(std::string_view text) {
  const std::string wanted = lower(text);
  const auto names = spellings(Enum{});
  for (size_t i = 0; i < names.size(); ++i) {
    if (wanted == names[i]) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace hatmpi
