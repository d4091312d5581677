#include "support/text.hpp"

#include <fmt/format.h>

#include <fmt/ranges.h>
#include <boost/algorithm/string/replace.hpp>
#include <boost/tokenizer.hpp>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

namespace hatmpi {
namespace {

bool is_control(char c) { return std::iscntrl(static_cast<unsigned char>(c)) != 0; }

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t substitution = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({substitution, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

template <typename Number>
std::optional<Number> parse_whole(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

std::string trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return std::string(text.substr(first, text.find_last_not_of(blanks) - first + 1));
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

Strings split(std::string_view text, std::string_view separators) {
  Strings pieces;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of(separators), text.size());
    if (std::string piece = trim(text.substr(0, end)); !piece.empty()) {
      pieces.push_back(std::move(piece));
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

Strings quoted_words(const std::string& text) {
  using Separator = boost::escaped_list_separator<char>;
  const boost::tokenizer<Separator> pieces(text, Separator("", " \t", "\"'"));
  Strings words(pieces.begin(), pieces.end());
  std::erase(words, "");
  return words;
}

std::string_view take_line(std::string_view& text) {
  const size_t end = std::min(text.find_first_of("\r\n"), text.size());
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()));
  return line;
}

std::string_view take_word(std::string_view& text) {
  const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
  const auto* first = std::find_if_not(text.begin(), text.end(), is_blank);
  const auto* last = std::find_if(first, text.end(), is_blank);
  text = {last, text.end()};
  return {first, last};
}

Strings lines_of(std::string_view text) {
  Strings lines;
  while (!text.empty()) lines.emplace_back(take_line(text));
  return lines;
}

std::ptrdiff_t count_lines(std::string_view text) {
  return std::max(std::count(text.begin(), text.end(), '\n'),
                  std::count(text.begin(), text.end(), '\r'));
}

std::string join(const Strings& pieces, std::string_view separator) {
  std::string result;
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (i > 0) result += separator;
    result += pieces[i];
  }
  return result;
}

std::string join_numbers(const std::vector<int>& numbers, std::string_view separator) {
  return fmt::format("{}", fmt::join(numbers, separator));
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  boost::replace_all(text, from, to);
  return text;
}

bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool has_control_character(std::string_view text) {
  return std::any_of(text.begin(), text.end(), is_control);
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return parse_whole<std::int64_t>(text);
}

std::optional<double> parse_number(std::string_view text) {
  const auto value = parse_whole<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<std::vector<std::int64_t>> parse_counts(std::string_view text) {
  std::vector<std::int64_t> counts;
  for (auto word = take_word(text); !word.empty(); word = take_word(text)) {
    const auto count = parse_integer(word);
    if (!count || *count < 0) return std::nullopt;
    counts.push_back(*count);
  }
  return counts;
}

std::string cite(std::string_view text) {
  constexpr size_t longest = 80;
  std::string shown(text.substr(0, longest));
  std::replace_if(shown.begin(), shown.end(), is_control, '?');
  return "'" + shown + (text.size() > longest ? "...'" : "'");
}

std::string suggest(std::string_view word, const Strings& known) {
  const std::string typed = lower(word.substr(0, 64));
  const auto nearest = std::min_element(known.begin(), known.end(), [&](auto& a, auto& b) {
    return edit_distance(typed, a) < edit_distance(typed, b);
  });
  if (nearest != known.end() && edit_distance(typed, *nearest) <= 2) {
    return fmt::format("did you mean '{}'?", *nearest);
  }
  return "expected one of: " + join(known, ", ");
}

std::string shell_quote(std::string_view text) {
  const bool plain = !text.empty() && std::all_of(text.begin(), text.end(), [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || has_text("_-./:,+@=", {&c, 1});
  });
  if (plain) return std::string(text);
  return "'" + replace_all(std::string(text), "'", "'\\''") + "'";
}

std::string shell_line(const Strings& words) {
  Strings quoted;
  for (const auto& word : words) quoted.push_back(shell_quote(word));
  return join(quoted, " ");
}

}  // namespace hatmpi
