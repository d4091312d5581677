#pragma once

#include <string>

namespace hatmpi {

// The text without host names, addresses and GUIDs, and with one space between words. It errs on
// the side of hiding: a word of letters and digits stays only if it is known to name hardware.
std::string redact(const std::string& text);

}  // namespace hatmpi
