#pragma once

#include <unistd.h>

#include <limits>

#include "support/text.hpp"

// Text that fits a terminal. Files and pipes get every line whole, so that scripts can read it.
namespace hatmpi {

inline constexpr size_t any_width = std::numeric_limits<size_t>::max();

// any_width for what is not a terminal.
size_t terminal_width(int descriptor = STDOUT_FILENO);

// Breaks long lines between words. A command at the end of a line can still be pasted into a shell.
std::string wrapped(std::string_view text, size_t width);

// Left-aligned columns; the first row is the heading. Cells break between words to fit the width.
std::string format_table(const std::vector<Strings>& rows, size_t width = terminal_width());

}  // namespace hatmpi
