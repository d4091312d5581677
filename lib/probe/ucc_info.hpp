#pragma once

#include "machine/machine.hpp"
#include "support/text.hpp"

namespace hatmpi {

// From `ucc_info -v`.
Text ucc_version_in(const Strings& lines);
// The headings of those sections of a ucc.conf that choose algorithms. Clears all its sections.
Strings take_ucc_sections(Strings& lines);
// Once the processor is known.
void note_ucc_sections(const Strings& headings, Machine& machine);

}  // namespace hatmpi
