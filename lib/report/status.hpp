#pragma once

#include "support/document.hpp"
#include "support/process.hpp"

namespace hatmpi {

// What loading has done to an environment, from the record that the loader leaves in it.
Document status_document(const Environment& environment);
// Each line starts with "hatmpi:", so that it can be found in a job's log.
std::string status_lines(const Document& status);

}  // namespace hatmpi
