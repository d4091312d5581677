#pragma once

#include "bundle/settings.hpp"

namespace hatmpi {

// The POSIX script that env.sh, env.csh and both modulefiles run before they set anything, so that
// what depends on the user's environment is decided in one place. It prints "ok" and then names and
// values of further variables on alternate lines, or else one warning on stderr. With --stack it
// only prints a line that changes when another MPI or UCX is loaded.
std::string preflight_script(const Tuning& tuning, const Settings& settings, Dialect dialect);

}  // namespace hatmpi
