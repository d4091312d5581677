#pragma once

#include <string>

namespace trace {

// Lines of the record: the Open MPI and UCX in this process, and UCX's thresholds if it carries the
// messages. Call it after MPI_Init.
std::string describe_loaded_stack();

}  // namespace trace
