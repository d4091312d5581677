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
Choice choice_in(const CsvRow& row, Collective collective);

CsvFields choice_fields(Collective collective, const Choice& choice);
CsvFields point_fields(const Cell& cell, const Choice& choice);

}  // namespace hatmpi
