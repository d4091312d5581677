#include "support/csv.hpp"

#include <boost/tokenizer.hpp>

#include "support/error.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

constexpr int max_title_lines = 50;
constexpr size_t max_line_bytes = 65536;

Strings cells_of(const std::string& line, char separator) {
  using Separator = boost::escaped_list_separator<char>;
  Strings cells;
  for (const auto& cell : boost::tokenizer<Separator>(line, Separator("", {separator}, "\""))) {
    cells.push_back(trim(cell));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

Strings column_names(Strings cells) {
  for (auto& cell : cells) cell = join(split(lower(cell), " -"), "_");
  return cells;
}

// The separator under which the line names most of the required columns.
std::optional<char> header_separator(const std::string& line, const Strings& required) {
  for (const char separator : {',', ';', '\t', '|'}) {
    const Strings names = column_names(cells_of(line, separator));
    const auto found = std::count_if(required.begin(), required.end(),
                                     [&](const auto& name) { return contains(names, name); });
    if (static_cast<size_t>(found) * 2 > required.size()) return separator;
  }
  return std::nullopt;
}

std::map<std::string, size_t> positions_of(const Strings& names, const CsvColumns& columns,
                                           const std::string& place) {
  std::map<std::string, size_t> positions;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty() && !positions.emplace(names[i], i).second) {
      throw InputError("{}: the column {} appears twice", place, cite(names[i]));
    }
  }
  for (const auto& name : columns.required) {
    if (!positions.contains(name)) throw InputError("{}: the column '{}' is missing", place, name);
  }
  for (const auto& [name, position] : positions) {
    if (contains(columns.required, name) || contains(columns.optional, name)) continue;
    log_warning(fmt::format("{}: ignoring the unknown column {}; {}", place, cite(name),
                            suggest(name, columns.optional)));
  }
  return positions;
}

// A spreadsheet's "#N/A" or "#DIV/0!" is a bad value, not a comment.
bool is_comment(const std::string& cell) {
  constexpr std::array errors{"#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!"};
  return cell.starts_with('#') && !contains(errors, cell);
}

bool groups_thousands(const std::string& text, size_t mark) {
  return mark != std::string::npos && text.size() - mark == 4 && !text.starts_with('0');
}

}  // namespace

std::string CsvColumns::header() const {
  Strings all = required;
  append(all, optional);
  return join(all, ",") + '\n';
}

std::string CsvColumns::line(const CsvFields& fields) const {
  std::string text;
  for (const Strings* columns : {&required, &optional}) {
    for (const auto& column : *columns) {
      for (const auto& [name, cell] : fields) {
        if (name == column) text += cell;
      }
      text += ',';
    }
  }
  text.back() = '\n';
  return text;
}

const std::string& CsvRow::text(const std::string& column) const {
  static const std::string absent;
  const auto found = positions_.find(column);
  return found != positions_.end() && found->second < cells_.size() ? cells_[found->second]
                                                                    : absent;
}

std::int64_t CsvRow::integer(const std::string& column, std::int64_t min, std::int64_t max) const {
  const std::string& cell = text(column);
  const size_t mark = cell.find_first_of(".,");
  const bool zero_fraction = mark != std::string::npos && !groups_thousands(cell, mark) &&
                             cell.find_first_not_of('0', mark + 1) == std::string::npos;
  const auto value = parse_integer(zero_fraction ? cell.substr(0, mark) : cell);
  if (!value || *value < min || *value > max) {
    fail(fmt::format("{} is {}; expected a whole number from {} to {}, in digits only", column,
                     cite(cell), min, max));
  }
  return *value;
}

double CsvRow::number(const std::string& column, double min, double max) const {
  const std::string& cell = text(column);
  if (const size_t mark = cell.find_first_of(".,"); mark != std::string::npos) {
    if (decimal_mark_ == 0) decimal_mark_ = cell[mark];
    const bool ambiguous = separator_ == ',' && cell[mark] == ',' && groups_thousands(cell, mark);
    if (ambiguous || cell[mark] != decimal_mark_) {
      fail(
          fmt::format("{} is {}, whose '{}' could mark decimals or thousands; use one decimal "
                      "mark and no thousands separators",
                      column, cite(cell), cell[mark]));
    }
  }
  const auto value = parse_number(replace_all(cell, ",", "."));
  if (!value || *value < min || *value > max) {
    fail(
        fmt::format("{} is {}; expected a number from {:g} to {:g}", column, cite(cell), min, max));
  }
  return *value;
}

void CsvRow::fail(const std::string& message) const {
  throw InputError("{}:{}: {}", source_, line_, message);
}

void parse_csv(std::string_view text, const std::string& source, const CsvColumns& columns,
               const std::function<void(const CsvRow&)>& visit) {
  if (count_lines(text) > max_csv_rows) {
    throw InputError("{}: more than the limit of {} rows", source, max_csv_rows);
  }
  CsvRow row;
  row.source_ = source;
  Strings header;
  for (const auto& line : lines_of(text)) {
    ++row.line_;
    if (line.size() > max_line_bytes) row.fail("the line is longer than the limit of 64 KiB");
    if (header.empty()) {
      if (row.line_ > max_title_lines) break;
      if (const auto separator = header_separator(line, columns.required)) {
        row.separator_ = *separator;
        header = column_names(cells_of(line, *separator));
        row.positions_ = positions_of(header, columns, fmt::format("{}:{}", source, row.line_));
      }
      continue;
    }
    row.cells_ = cells_of(line, row.separator_);
    if (row.cells_.empty() || is_comment(row.cells_[0])) continue;
    if (std::count(line.begin(), line.end(), '"') % 2 != 0) {
      row.fail("a quotation mark is not closed; no value may hold a line break");
    }
    if (lower(row.text(columns.required[0])) == columns.required[0]) {
      if (column_names(row.cells_) != header) row.fail("a second header with other columns");
      continue;
    }
    if (row.cells_.size() > header.size()) {
      row.fail(fmt::format("{} values under {} columns; is a decimal comma unquoted?",
                           row.cells_.size(), header.size()));
    }
    visit(row);
  }
  if (header.empty()) {
    throw InputError("{}:1: no header line with the columns {}", source,
                     join(columns.required, ","));
  }
}

}  // namespace hatmpi
