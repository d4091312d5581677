#pragma once

#include "flags.hpp"
#include "measure/program.hpp"

namespace hatmpi {

// The program after "--", and how its runs are compared; shared by tune and verify.
struct ProgramFlags {
  Strings words = trailing_command();
  Text metric;
  std::optional<MetricKind> metric_kind;

  void add_to(CLI::App& command);
  // Nothing without words. Throws InputError.
  std::optional<Program> program() const;
};

}  // namespace hatmpi
