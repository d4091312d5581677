#include "support/terminal.hpp"

#include <sys/ioctl.h>

#include <numeric>

namespace hatmpi {
namespace {

constexpr size_t column_gap = 2;

// A word that is wider than the lines gets one to itself.
Strings filled_lines(const Strings& words, size_t width) {
  Strings lines;
  for (const auto& word : words) {
    if (!lines.empty() && lines.back().size() + 1 + word.size() <= width)
      lines.back() += " " + word;
    else
      lines.push_back(word);
  }
  return lines;
}

// As shell_line() wrote them, quotes included.
Strings words_of_command(std::string_view command) {
  Strings words(1);
  bool is_quoted = false;
  for (const char c : command) {
    if (c == '\'' && (is_quoted || !words.back().ends_with('\\'))) is_quoted = !is_quoted;
    if (c == ' ' && !is_quoted)
      words.emplace_back();
    else
      words.back() += c;
  }
  return words;
}

// Where one starts that fills the line or follows a colon, or the line's length.
size_t start_of_command(const std::string& line) {
  size_t first = line.size();
  for (const std::string program : {"hatmpi ", "source ", "export ", "module "})
    first = std::min(first, (": " + line).find(": " + program));
  return first;
}

std::string wrapped_line(const std::string& line, size_t width) {
  if (line.size() <= width) return line;
  const std::string indent(std::min(line.find_first_not_of(' '), width / 4), ' ');
  const std::string text = trim(line);
  const size_t command = start_of_command(text);
  const std::string next = "\n  " + indent;
  const size_t room = width - indent.size() - 2;
  std::string prose = indent + join(filled_lines(split(text.substr(0, command)), room), next);
  if (command == text.size()) return prose;
  return prose + (command > 0 ? next : "") +
         join(filled_lines(words_of_command(text.substr(command)), room - 2), " \\" + next);
}

// The widest column gives way first, as far as its words stay whole. Nothing if that is too wide.
std::optional<std::vector<size_t>> column_widths(const std::vector<Strings>& rows, size_t width) {
  std::vector<size_t> widths;
  std::vector<size_t> least;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    least.resize(widths.size());
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], row[i].size());
      for (const auto& word : split(row[i])) least[i] = std::max(least[i], word.size());
    }
  }
  const size_t gaps = widths.empty() ? 0 : column_gap * (widths.size() - 1);
  for (size_t total = std::accumulate(widths.begin(), widths.end(), gaps); total > width; --total) {
    std::optional<size_t> widest;
    for (size_t i = 0; i < widths.size(); ++i) {
      if (widths[i] > least[i] && (!widest || widths[i] > widths[*widest])) widest = i;
    }
    if (!widest) return std::nullopt;
    --widths[*widest];
  }
  return widths;
}

std::string in_columns(const Strings& row, const std::vector<size_t>& widths) {
  Strings lines(1);
  size_t column = 0;
  for (size_t i = 0; i < row.size(); ++i) {
    const Strings cell = row[i].empty()               ? Strings{}
                         : row[i].size() <= widths[i] ? Strings{row[i]}
                                                      : filled_lines(split(row[i]), widths[i]);
    lines.resize(std::max(lines.size(), cell.size()));
    for (size_t at = 0; at < cell.size(); ++at) {
      // Without the indent, the rest of a first cell would look like a new row.
      lines[at].resize(i == 0 && at > 0 ? 1 : column, ' ');
      lines[at] += cell[at];
    }
    column += widths[i] + column_gap;
  }
  return join(lines, "\n") + "\n";
}

// The first cell, and below it the others after their headings.
std::string as_record(const Strings& row, const Strings& headings, size_t width) {
  Strings fields;
  for (size_t i = 1; i < std::min(row.size(), headings.size()); ++i) {
    if (!row[i].empty())
      fields.push_back(headings[i] + ": " + row[i] + (i + 1 < row.size() ? ";" : ""));
  }
  return wrapped(row.at(0) + "\n  " + join(filled_lines(fields, width - 2), "\n  ") + "\n", width);
}

}  // namespace

size_t terminal_width(int descriptor) {
  winsize size{};
  if (::ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return any_width;
  constexpr size_t narrowest = 40;
  return std::max<size_t>(size.ws_col, narrowest);
}

std::string wrapped(std::string_view text, size_t width) {
  if (width == any_width) return std::string(text);
  Strings lines = lines_of(text);
  for (auto& line : lines) line = wrapped_line(line, width);
  return join(lines, "\n") + (text.ends_with('\n') ? "\n" : "");
}

std::string format_table(const std::vector<Strings>& rows, size_t width) {
  const auto widths = column_widths(rows, width);
  std::string table;
  for (size_t i = widths ? 0 : 1; i < rows.size(); ++i)
    table += widths ? in_columns(rows[i], *widths) : as_record(rows[i], rows[0], width);
  return table;
}

}  // namespace hatmpi
