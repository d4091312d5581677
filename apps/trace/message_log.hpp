#pragma once

#include "fingerprint.hpp"

namespace trace {

// Where in the code a send was made.
struct SendOrigin {
  // Counted from 1, or 0 for a send that no pattern can have.
  std::int64_t site = 0;
  // How many it had made before.
  std::int64_t ordinal = 0;
};

// The first sends from each call site, each with the earlier receives that its data may come from.
// This is what pattern detection reads. Callers hold the recorder's lock.
class MessageLog {
 public:
  void start(int world_size);
  // `peer` is a rank of MPI_COMM_WORLD.
  SendOrigin sent(const void* caller, const Group& group, int peer, const Region& region);
  void received(int peer, const Region& region) {
    receipts_[next_receipt_++ % receipts_.size()] = {region, peer, received_from_[peer]++};
  }
  std::string text() const;

 private:
  struct Site {
    size_t index = 0;
    std::int64_t sends = 0;
  };
  using SiteKey = std::pair<const void*, std::uint64_t>;
  struct SiteHash {
    size_t operator()(const SiteKey& key) const {
      return std::hash<const void*>{}(key.first) ^ key.second;
    }
  };
  struct Receipt {
    Region region;
    int peer = 0;
    // How many messages came from that peer before.
    std::int64_t ordinal = 0;
  };

  void log(const char* kind, const Receipt& message);
  void log_sources(const Region& region);

  std::unordered_map<SiteKey, Site, SiteHash> sites_;
  std::vector<std::int64_t> sent_to_;
  std::vector<std::int64_t> received_from_;
  std::array<Receipt, 256> receipts_{};
  size_t next_receipt_ = 0;
  std::int64_t lines_left_ = 0;
  Bytes digest_budget_ = 16 << 20;
  std::string lines_;
};

inline MessageLog& message_log = *new MessageLog;

}  // namespace trace
