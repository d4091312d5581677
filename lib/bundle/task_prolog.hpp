#pragma once

#include "support/files.hpp"

// Earlier releases put a task prolog into each prefix, which a site's slurm.conf may still name.
namespace hatmpi {

inline constexpr const char* prolog_file = "task-prolog.sh";

// One that does nothing in place of that file. One that was adapted would end every step once it
// met a generation that it does not know, so only a copy of it is kept.
FileSet retired_prolog(const fs::path& path);
bool can_hang_jobs(const fs::path& prolog);

}  // namespace hatmpi
