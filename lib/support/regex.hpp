#pragma once

#include <regex.h>

#include <optional>
#include <string>

#include "support/text.hpp"

namespace hatmpi {

// A POSIX extended expression that ignores letter case. std::regex takes seconds to compile and
// overflows the stack on long input.
class Regex {
 public:
  explicit Regex(const std::string& expression);
  ~Regex();
  Regex(const Regex&) = delete;
  Regex& operator=(const Regex&) = delete;

  bool is_in(const std::string& text) const;
  // The given group of the first match.
  std::optional<std::string> find(const std::string& text, size_t group) const;
  // The given group of every match.
  Strings find_all(const std::string& text, size_t group = 0) const;
  std::string replace(const std::string& text, std::string_view with) const;

 private:
  regex_t compiled_{};
};

}  // namespace hatmpi
