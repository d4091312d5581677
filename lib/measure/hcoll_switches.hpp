#pragma once

#include "measure/session.hpp"

namespace hatmpi {

// The main collectives that hcoll serves as it is, and leaves to tuned when its switch for them is
// set. Takes two launches, and none where hcoll is not in use.
Strings working_hcoll_switches(const Site& site, const Layout& layout);

}  // namespace hatmpi
