#pragma once

#include "openmpi/cell.hpp"
#include "openmpi/choice.hpp"
#include "support/csv.hpp"

// The columns that a dataset's files have in common.
namespace hatmpi {

// Adds, as optional, the column of each parameter that the list does not place itself.
CsvColumns with_parameter_columns(CsvColumns columns);

// Zero when the cell is empty.
int count_in(const CsvRow& row, const std::string& column);
Cell cell_in(const CsvRow& row);
// From the columns nodes and ranks_per_node.
Shape job_in(const CsvRow& row);
double time_in(const CsvRow& row, const std::string& column = "time_us");
// The label of launch-time settings.
std::string label_in(const CsvRow& row, const std::string& column);
Choice choice_in(const CsvRow& row, Collective collective);

CsvFields choice_fields(Collective collective, const Choice& choice);
CsvFields point_fields(const Cell& cell, const Choice& choice);

}  // namespace hatmpi
