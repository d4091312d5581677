#pragma once

#include <string>

namespace hatmpi {

// A file of loaders/, with the files that it sources in their places. So it can be replaced in one
// step, and costs a parallel file system one open.
std::string loader_script(const std::string& name);

}  // namespace hatmpi
