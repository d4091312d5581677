#pragma once

#include "workload/recognition.hpp"

namespace hatmpi {

// How to tell the pattern's calls apart anywhere in the run, by counting each site's sends. Empty
// where a site's share of a call varies. `calls` is by the rank that starts them.
std::vector<Occurrence> occurrences_of(const JobRecord& record, const std::vector<int>& sends,
                                       const Dataflow& flow, const Recognised& found,
                                       const std::vector<int>& members,
                                       const std::map<int, std::int64_t>& calls);

}  // namespace hatmpi
