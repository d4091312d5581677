#pragma once

#include "support/document.hpp"
#include "support/yaml.hpp"
#include "workload/profile.hpp"

namespace hatmpi {

inline constexpr int profile_format = 1;

Profile read_profile(const YamlNode& root);
Profile load_profile(const fs::path& path);
Document profile_document(const Profile& profile);

}  // namespace hatmpi
