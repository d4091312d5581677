#pragma once

#include "support/process.hpp"

// How sites set the variables of UCX, UCC and Open MPI: in shells, modulefiles and listings.
namespace hatmpi {

struct Assignments {
  Environment values;
  // The line sets one of them, but not to a value that can be known from it.
  bool is_unreadable = false;
};

// Nothing for a command line, which sets its variables for one run only.
Assignments assignments_in(const std::string& line);

}  // namespace hatmpi
