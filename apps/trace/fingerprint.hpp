#pragma once

#include "recorder.hpp"

namespace trace {

// Hashes of a message's content. Zero means unknown.
struct Fingerprint {
  // Of up to 1 KiB spread over the message; 1 when all of those bytes are zero.
  std::uint64_t sample = 0;
  // Of every byte.
  std::uint64_t digest = 0;
};

// Takes the bytes that the digest reads from `budget`. Any address is safe, also a GPU's or one
// that has been freed.
Fingerprint fingerprint_of(const Region& region, Bytes& budget);

}  // namespace trace
