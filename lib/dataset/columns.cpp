#include "dataset/columns.hpp"

namespace hatmpi {

CsvColumns with_parameter_columns(CsvColumns columns) {
  for (const auto& facts : parameter_table) {
    if (!contains(columns.required, facts.name) && !contains(columns.optional, facts.name))
      columns.optional.emplace_back(facts.name);
  }
  return columns;
}

int count_in(const CsvRow& row, const std::string& column) {
  return row.has(column) ? static_cast<int>(row.integer(column, 0, 1 << 30)) : 0;
}

Cell cell_in(const CsvRow& row) {
  Cell cell;
  cell.collective = row.one_of<Collective>("collective");
  cell.shape.ranks = static_cast<int>(row.integer("ranks", 1, max_ranks));
  cell.shape.nodes = static_cast<int>(row.integer("nodes", 1, cell.shape.ranks));
  cell.bytes = row.integer("bytes", 0, max_message_bytes);
  if (cell.collective == Collective::barrier) cell.bytes = 0;
  return cell;
}

Shape job_in(const CsvRow& row) {
  const auto nodes = static_cast<int>(row.integer("nodes", 1, max_ranks));
  return {nodes * static_cast<int>(row.integer("ranks_per_node", 1, max_ranks / nodes)), nodes};
}

double time_in(const CsvRow& row, const std::string& column) {
  return row.number(column, 1e-6, 1e12);
}

std::string label_in(const CsvRow& row, const std::string& column) {
  std::string label = lower(row.text(column));
  // It is written back to CSV, where a spreadsheet must not take it for a formula.
  if (label.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789:/_= ") != std::string::npos ||
      label.starts_with('=')) {
    row.fail(column + " is " + cite(row.text(column)) +
             "; expected 'default' or, say, 'intra:65536/inter:16384'");
  }
  return label;
}

Choice choice_in(const CsvRow& row, Collective collective) {
  const auto choice =
      parse_choice(collective, row.text("algorithm"),
                   [&](const std::string& column) { return count_in(row, column); });
  if (!choice) {
    Strings known = algorithm_names(collective);
    known.emplace_back("default");
    row.fail(fmt::format("{} has no algorithm {}; {}", name_of(collective),
                         cite(row.text("algorithm")), suggest(row.text("algorithm"), known)));
  }
  return *choice;
}

CsvFields choice_fields(Collective collective, const Choice& choice) {
  CsvFields fields{{"algorithm", algorithm_name(collective, choice)}};
  for (const auto& [name, value] : named_parameters(choice))
    fields.emplace_back(name, std::to_string(value));
  return fields;
}

CsvFields point_fields(const Cell& cell, const Choice& choice) {
  CsvFields fields = choice_fields(cell.collective, choice);
  append(fields, {{"collective", name_of(cell.collective)},
                  {"ranks", std::to_string(cell.shape.ranks)},
                  {"nodes", std::to_string(cell.shape.nodes)},
                  {"bytes", std::to_string(cell.bytes)}});
  return fields;
}

}  // namespace hatmpi
