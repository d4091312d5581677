#pragma once

#include "workflow/tune.hpp"

// What `tune` prints of a program's race.
namespace hatmpi {

Document program_document(const ProgramOutcome& outcome);
std::string program_text(const ProgramOutcome& outcome);

}  // namespace hatmpi
