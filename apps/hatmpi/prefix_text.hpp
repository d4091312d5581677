#pragma once

#include "bundle/install.hpp"

// What `install` prints of a prefix.
namespace hatmpi {

// Adds them to the JSON list, and returns them as a table.
std::string list_generations(const Prefix& prefix, Document& list);
std::string history_table(const std::vector<Event>& events);

}  // namespace hatmpi
