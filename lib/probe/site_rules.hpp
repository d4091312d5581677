#pragma once

#include <functional>

#include "machine/machine.hpp"
#include "probe/ompi_info.hpp"
#include "support/files.hpp"

namespace hatmpi {

// Finds the saved copy of a file on another machine, whose paths mean nothing here. Empty for a
// live probe.
using FindCopy = std::function<std::optional<fs::path>(const fs::path&)>;

// Records the algorithms that the site already forces or sets by a rules file of its own. A bundle
// takes the place of both, so it has to carry them on.
void read_site_rules(const OpenMpiInfo& info, const FindCopy& find_copy, Machine& machine,
                     Strings& warnings);

// A rules file of ours, installed through mca-params.conf, is no part of the default.
bool is_in_a_bundle(const fs::path& rules);

}  // namespace hatmpi
