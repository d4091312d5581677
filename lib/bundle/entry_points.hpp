#pragma once

#include "bundle/rollout.hpp"
#include "support/files.hpp"

namespace hatmpi {

// What the loader needs to know of a generation before it has chosen one.
struct GenerationEntry {
  fs::path home;
  // Its settings.txt, and the heading of that.
  fs::path data;
  std::string heading;
};
Audience audience_in(const std::string& heading);

// A prefix's scripts and modules, and its settings.txt. The modules only name what they want, and
// that file says which generation it is. So one rename moves every user, also behind a cache of
// modules or a saved collection.
FileSet entry_points(const fs::path& prefix, const Rollout& rollout,
                     const std::function<GenerationEntry(const std::string&)>& entry_of);

}  // namespace hatmpi
