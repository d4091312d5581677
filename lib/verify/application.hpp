#pragma once

#include "bundle/manifest.hpp"
#include "measure/program.hpp"
#include "policy/judge.hpp"

namespace hatmpi {

struct ProgramVerdict {
  Comparison runs;

  Judgement judgement() const { return judge(runs, policy::whole_program); }
  std::string sentence() const;
};

// The program failed or hung with the bundle.
struct ProgramBroken : RunError {
  using RunError::RunError;
};

// Times whole runs with and without the manifest's level, after one to warm up if the runner has
// made none. Throws ProgramBroken, and OutOfTime unless there was time for two of each.
ProgramVerdict verify_program(const Site& site, const Manifest& manifest, const Layout& layout,
                              ProgramRunner& runner, int pairs);

}  // namespace hatmpi
