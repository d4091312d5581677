#pragma once

#include <mpi.h>

#include <array>
#include <string>

// The preload library uses this too.
namespace worker {

// Of the library that is loaded: "4.1.4", or "other" when it is not Open MPI.
inline std::string running_version() {
  // Such as "Open MPI v4.1.4, package: ...".
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string prefix = "Open MPI v";
  const std::string all = text.data();
  return all.rfind(prefix, 0) == 0 ? all.substr(prefix.size(), all.find(',') - prefix.size())
                                   : "other";
}

}  // namespace worker
