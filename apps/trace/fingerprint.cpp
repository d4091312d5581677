#include "fingerprint.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <string_view>

namespace trace {
namespace {

constexpr Bytes sample_pieces = 4;
constexpr Bytes sample_piece_bytes = 256;
constexpr Bytes sample_bytes = sample_pieces * sample_piece_bytes;
constexpr Bytes largest_digest_bytes = 1 << 20;

// Empty when the memory cannot be read. The kernel reports that, where a load would crash.
std::string_view copy_of(const std::vector<iovec>& pieces) {
  static std::string& copy = *new std::string;
  size_t bytes = 0;
  for (const auto& piece : pieces) bytes += piece.iov_len;
  if (copy.size() < bytes) copy.resize(bytes);
  const iovec target{copy.data(), bytes};
  const auto copied = process_vm_readv(getpid(), &target, 1, pieces.data(), pieces.size(), 0);
  return {copy.data(), copied == static_cast<ssize_t>(bytes) ? bytes : 0};
}

std::uint64_t hash_of(std::string_view content) {
  return content.empty() ? 0 : (std::hash<std::string_view>{}(content) >> 1U) | 2U;
}

}  // namespace

Fingerprint fingerprint_of(const Region& region, Bytes& budget) {
  if (region.address == nullptr) return {};
  char* const start = const_cast<char*>(region.address);
  const std::vector<iovec> whole{{start, static_cast<size_t>(region.bytes)}};
  const bool small = region.bytes <= sample_bytes;
  std::vector<iovec> pieces;
  for (Bytes i = 0; i < sample_pieces && !small; ++i) {
    pieces.push_back({start + (region.bytes - sample_piece_bytes) * i / (sample_pieces - 1),
                      sample_piece_bytes});
  }
  const std::string_view sample = copy_of(small ? whole : pieces);
  if (sample.empty()) return {};
  const bool blank = sample.find_first_not_of('\0') == std::string_view::npos;
  Fingerprint fingerprint{blank ? 1 : hash_of(sample), small ? hash_of(sample) : 0};
  if (!small && region.bytes <= std::min(budget, largest_digest_bytes)) {
    budget -= region.bytes;
    fingerprint.digest = hash_of(copy_of(whole));
  }
  return fingerprint;
}

}  // namespace trace
