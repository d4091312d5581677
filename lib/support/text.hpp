#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hatmpi {

using Strings = std::vector<std::string>;

std::string trim(std::string_view text);
std::string lower(std::string_view text);
// Trimmed, non-empty pieces between any of the separators.
Strings split(std::string_view text, std::string_view separators = " \t\r\n");
// Words between spaces, where quotes keep spaces in a word.
Strings quoted_words(const std::string& text);
// Removes the first line from the text, whatever the line ending, and returns it.
std::string_view take_line(std::string_view& text);
// The same for the first word between blanks.
std::string_view take_word(std::string_view& text);
// Every line, empty ones too, whatever the line ending.
Strings lines_of(std::string_view text);
// About as many as lines_of would give, without building them.
std::ptrdiff_t count_lines(std::string_view text);
std::string join(const Strings& pieces, std::string_view separator);
std::string join_numbers(const std::vector<int>& numbers, std::string_view separator);
// "1 node" or "2 nodes". The plural adds an s, unless it is given.
template <typename Count>
std::string quantity(Count count, const std::string& singular, const std::string& plural = {}) {
  return std::to_string(count) + " " +
         (count == 1       ? singular
          : plural.empty() ? singular + "s"
                           : plural);
}
std::string replace_all(std::string text, std::string_view from, std::string_view to);
bool has_text(std::string_view text, std::string_view part);
bool has_control_character(std::string_view text);

// The whole text must be the number; infinities and NaN are not numbers.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);
// Whole numbers from 0 on, between blanks.
std::optional<std::vector<std::int64_t>> parse_counts(std::string_view text);

// Input quoted for a one-line message: shortened, with control characters replaced.
std::string cite(std::string_view text);
// "did you mean ...?" for a near miss, otherwise the list of what is known.
std::string suggest(std::string_view word, const Strings& known);

// One word for a POSIX shell.
std::string shell_quote(std::string_view text);
std::string shell_line(const Strings& words);

template <typename Range, typename Value>
bool contains(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

template <typename Value>
void append(std::vector<Value>& to, const std::vector<Value>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

}  // namespace hatmpi
