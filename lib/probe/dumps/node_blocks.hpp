#pragma once

#include "machine/machine.hpp"
#include "support/text.hpp"

namespace hatmpi {

// The ports in any listings. Where `clush -b` or `dshbak` has put those of several nodes one after
// the other, they are the commonest kind's, with a warning about the others.
std::vector<Port> take_ports_of_one_node(Strings& lines, const std::string& source,
                                         Strings& warnings);

}  // namespace hatmpi
