#include <cstdint>
#include <string>

#include "support/error.hpp"
#include "support/log.hpp"

namespace hatmpi {
void FUZZ_TARGET(const std::string& text);
}

// Refusing input is fine. Any other exception, a sanitizer report or a hang is a finding.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  hatmpi::set_verbosity(hatmpi::Verbosity::errors);
  try {
    hatmpi::FUZZ_TARGET(text);
  } catch (const hatmpi::InputError&) {
    return 0;
  }
  return 0;
}
