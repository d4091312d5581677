#include "message_log.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

namespace trace {
namespace {

constexpr size_t max_sites = 1024;
constexpr std::int64_t max_lines_per_rank = 16384;
constexpr std::int64_t max_lines_per_job = 1 << 22;

// Enough for three calls of any pattern, which is how many the analysis looks at.
std::int64_t sends_to_log(const Group& group) { return std::max(64, 4 * group.size()); }

bool overlap(const Region& a, const Region& b) {
  return a.address != nullptr && b.address != nullptr && a.address < b.address + b.bytes &&
         b.address < a.address + a.bytes;
}

template <typename... Numbers>
std::string fields(Numbers... numbers) {
  return ((' ' + std::to_string(numbers)) + ...);
}

// "function call module", with addresses as in the module's file, so the same on every rank.
std::string locate(const void* return_address) {
  Dl_info info{};
  link_map* module = nullptr;
  if (dladdr1(return_address, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0) {
    return " 0 0 unknown";
  }
  const auto offset = [module](const void* address) {
    return address != nullptr ? reinterpret_cast<std::uintptr_t>(address) - module->l_addr : 0;
  };
  // Not std::filesystem, for which Rocky Linux 8's compiler needs a library of its own.
  std::array<char, PATH_MAX> resolved{};
  const char* name = *module->l_name != 0 ? module->l_name : "/proc/self/exe";
  std::string path = realpath(name, resolved.data()) != nullptr ? resolved.data() : "";
  std::replace(path.begin(), path.end(), '\n', '?');
  return fields(offset(_Unwind_FindEnclosingFunction(const_cast<void*>(return_address))),
                offset(return_address) - 1) +
         ' ' + path;
}

}  // namespace

void MessageLog::start(int world_size) {
  sent_to_.resize(world_size);
  received_from_.resize(world_size);
  lines_left_ = std::min(max_lines_per_rank, max_lines_per_job / world_size);
}

void MessageLog::log(const char* kind, const Receipt& message) {
  const Fingerprint content = fingerprint_of(message.region, digest_budget_);
  lines_ += kind + fields(message.peer, message.ordinal, message.region.bytes,
                          reinterpret_cast<std::uintptr_t>(message.region.address), content.sample,
                          content.digest);
  --lines_left_;
}

// Received data is hashed only now, so a hash equal to its sender's shows that it is unchanged.
void MessageLog::log_sources(const Region& region) {
  std::vector<Region> taken;
  const Receipt* same_size = nullptr;
  for (size_t age = 1; age <= std::min(next_receipt_, receipts_.size()); ++age) {
    const Receipt& receipt = receipts_[(next_receipt_ - age) % receipts_.size()];
    if (same_size == nullptr && receipt.region.bytes == region.bytes) same_size = &receipt;
    const auto overwrote = [&](const Region& newer) { return overlap(newer, receipt.region); };
    if (!overlap(receipt.region, region) || std::any_of(taken.begin(), taken.end(), overwrote)) {
      continue;
    }
    taken.push_back(receipt.region);
    log("overlaps", receipt);
    lines_ += fields(received_from_[receipt.peer]) + '\n';
  }
  if (same_size != nullptr && (taken.empty() || !overlap(same_size->region, region))) {
    log("follows", *same_size);
    lines_ += fields(received_from_[same_size->peer]) + '\n';
  }
}

SendOrigin MessageLog::sent(const void* caller, const Group& group, int peer,
                            const Region& region) {
  const std::int64_t ordinal = sent_to_[peer]++;
  if (region.bytes == 0 || group.own_rank < 0 || peer == group.world_rank(group.own_rank))
    return {};
  const SiteKey key{caller, group.id};
  auto site = sites_.find(key);
  if (site == sites_.end()) {
    if (sites_.size() >= max_sites) return {};
    site = sites_.emplace(key, Site{sites_.size()}).first;
  }
  const SendOrigin origin{static_cast<std::int64_t>(site->second.index) + 1, site->second.sends++};
  if (origin.ordinal >= sends_to_log(group) || lines_left_ <= 0) return origin;
  log("send", {region, peer, ordinal});
  lines_ += fields(site->second.index) + '\n';
  log_sources(region);
  return origin;
}

std::string MessageLog::text() const {
  std::vector<std::string> sites(sites_.size());
  for (const auto& [key, site] : sites_) {
    sites[site.index] = "site" + fields(key.second, site.sends) + locate(key.first) + '\n';
  }
  std::string text;
  for (const auto& line : sites) text += line;
  return text + lines_;
}

}  // namespace trace
