#pragma once

#include "workload/profile.hpp"

namespace hatmpi {

// For a terminal: what the run showed about each assumption of the level `fast`.
std::string assumptions_text(const Profile& profile);

}  // namespace hatmpi
