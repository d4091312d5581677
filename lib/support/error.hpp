#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace hatmpi {

// The user's arguments or files are at fault: exit status 2.
class InputError : public std::runtime_error {
 public:
  template <typename... Args>
  explicit InputError(fmt::format_string<Args...> text, Args&&... args)
      : std::runtime_error(fmt::format(text, std::forward<Args>(args)...)) {}
};

// Something failed at run time: exit status 1.
class RunError : public std::runtime_error {
 public:
  template <typename... Args>
  explicit RunError(fmt::format_string<Args...> text, Args&&... args)
      : std::runtime_error(fmt::format(text, std::forward<Args>(args)...)) {}
};

}  // namespace hatmpi
