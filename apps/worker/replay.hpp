#pragma once

#include <string>

namespace worker {

// Makes a trace's calls, and replies with the seconds until the last rank had ended.
void replay(const std::string& path);

}  // namespace worker
