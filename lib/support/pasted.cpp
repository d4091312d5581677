#include "support/pasted.hpp"

namespace hatmpi {
namespace {

std::string without_colour_codes(std::string_view line) {
  std::string plain;
  for (size_t start = line.find("\x1B["); start != std::string_view::npos;
       start = line.find("\x1B[")) {
    plain += line.substr(0, start);
    const size_t letter = line.find_first_not_of("0123456789;?", start + 2);
    line.remove_prefix(std::min(letter, line.size() - 1) + 1);
  }
  return plain += line;
}

}  // namespace

Strings pasted_lines(std::string_view text) {
  Strings lines = lines_of(text);
  for (auto& line : lines) {
    line = without_colour_codes(line);
    if (has_text(line, "\xC2\xA0")) line = replace_all(line, "\xC2\xA0", " ");
    line.erase(0, line.find_first_not_of('>'));
  }
  return lines;
}

}  // namespace hatmpi
