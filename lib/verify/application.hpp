#pragma once

#include "bundle/manifest.hpp"
#include "measure/session.hpp"
#include "policy/judge.hpp"

namespace hatmpi {

struct ProgramVerdict {
  Comparison runs;

  Judgement judgement() const { return judge(runs, policy::whole_program); }
  std::string sentence() const;
};

// Times whole runs with and without the manifest's level, after one to warm up. Words that name no
// launcher are launched on the layout. Throws OutOfTime unless there was time for two of each.
ProgramVerdict verify_program(const Site& site, const Manifest& manifest, const Layout& layout,
                              const Strings& words, int pairs);

}  // namespace hatmpi
