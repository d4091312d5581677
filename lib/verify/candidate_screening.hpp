#pragma once

#include "decide/program_candidates.hpp"
#include "verify/launches.hpp"

// What the worker can tell about a program's candidates, at less cost than the program's own runs.
// Trial bundles are written beside `home`.
namespace hatmpi {

// Times the program's calls under each, for its speed-up. One under which a job fails is barred.
void estimate_with_worker(const Site& site, std::vector<Candidate>& candidates,
                          const fs::path& home, const VerifyOptions& options);
// Why the tuning is not in force, or the legal call that it breaks.
Text fault_with_worker(const Site& site, const Tuning& tuning, const fs::path& home,
                       const VerifyOptions& options);

}  // namespace hatmpi
