#pragma once

#include "bundle/rollout.hpp"
#include "support/document.hpp"
#include "support/files.hpp"

namespace hatmpi {

inline constexpr const char* history_file = "history.yaml";

// Also from the links that a prefix of an earlier release has in its place.
std::vector<Event> load_history(const fs::path& prefix);
Document history_document(const std::vector<Event>& events);
// Such as "12.5".
std::string percent_text(int share);

}  // namespace hatmpi
