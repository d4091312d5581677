#pragma once

#include <functional>
#include <map>
#include <string>

#include "support/files.hpp"
#include "support/names.hpp"
#include "support/text.hpp"

namespace hatmpi {

inline constexpr Bytes max_csv_bytes = 256 * MiB;
inline constexpr int max_csv_rows = 2'000'000;

// Columns by name, each with a cell that needs no quoting.
using CsvFields = std::vector<std::pair<std::string, std::string>>;

struct CsvColumns {
  Strings required;
  Strings optional;
  std::string header() const;
  // Columns that the fields lack stay empty.
  std::string line(const CsvFields& fields) const;
};

// One row, read by column name. Every failure names the file, the line and the value.
class CsvRow {
 public:
  bool has(const std::string& column) const { return !text(column).empty(); }
  const std::string& text(const std::string& column) const;
  std::int64_t integer(const std::string& column, std::int64_t min, std::int64_t max) const;
  double number(const std::string& column, double min, double max) const;
  [[noreturn]] void fail(const std::string& message) const;

  template <Spelled Enum>
  Enum one_of(const std::string& column) const {
    if (const auto value = from_name<Enum>(text(column))) return *value;
    fail("unknown " + column + " " + cite(text(column)) + "; " +
         suggest(text(column), names_of<Enum>()));
  }

 private:
  friend void parse_csv(std::string_view, const std::string&, const CsvColumns&,
                        const std::function<void(const CsvRow&)>&);
  std::string source_;
  int line_ = 0;
  char separator_ = ',';
  // The first decimal mark seen; a file that mixes both uses one of them for thousands.
  mutable char decimal_mark_ = 0;
  std::map<std::string, size_t> positions_;
  Strings cells_;
};

// Reads a table as spreadsheets save it: any column order and letter case, commas, semicolons,
// tabs or bars, title lines, comment lines, empty rows and repeated headers.
void parse_csv(std::string_view text, const std::string& source, const CsvColumns& columns,
               const std::function<void(const CsvRow&)>& visit);

}  // namespace hatmpi
