#pragma once

#include "probe/dumps/ucx_sections.hpp"
#include "probe/stack.hpp"

namespace hatmpi {

inline constexpr size_t max_tool_outputs = 4096;

// The lines of saved text that say how Open MPI and UCX are set up.
struct SavedStack {
  Strings ompi_info;
  // Such as "UCX_TLS=all", from `ucx_info -c`, ucx.conf or `env`.
  Strings ucx_settings;
  Strings ucx_devices;
  // From `export -p` or `env`.
  Environment environment;
  // From mca-params.conf.
  Environment parameters;
  std::vector<UcxSection> ucx_sections;
  Strings ucc_sections;
  // About lines that could not be read.
  Strings remarks;

  // Clears the lines that it takes, and returns whether any was a setting of Open MPI. Adds to
  // `facts` a machine for UCX's settings, and one for each statement of a version.
  bool take(Strings& lines, const std::string& source, std::vector<Machine>& facts);
  // Once the processor is known, and before the fabric is described.
  void apply_sections(Machine& machine, Strings& warnings) const;
  void describe(const FindCopy& find_copy, Machine& machine, Strings& warnings) const;
};

}  // namespace hatmpi
