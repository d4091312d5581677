#pragma once

#include <mpi.h>

#include <optional>
#include <string>

// Open MPI's parameters, through the MPI tool interface.
namespace worker {

// Before MPI_Init, so that components are opened once for both.
void open_variables();
std::optional<int> read_variable(const std::string& name);
// False when Open MPI has no such variable or refuses the value.
bool write_variable(const std::string& name, int value);

}  // namespace worker
