#include "workload/occurrences.hpp"

namespace hatmpi {
namespace {

// False when a site does other work too, or does not send equally often in each call.
bool count_sends(const JobRecord& record, const std::vector<int>& sends, std::int64_t calls,
                 Bytes block, Occurrence& occurrence) {
  std::map<int, std::vector<int>> by_site;
  for (const int send : std::set(sends.begin(), sends.end()))
    by_site[record.sends[send].site].push_back(send);
  const auto sampled = std::min<std::int64_t>(calls, calls_in_every_record);
  Bytes bytes = 0;
  for (const auto& [index, logged] : by_site) {
    const TracedSite& site = record.sites[index];
    const std::int64_t per_call = occurrence.sends_per_call[index] = site.sends / calls;
    if (std::ssize(logged) != site.logged || site.sends % calls != 0 ||
        site.logged < sampled * per_call)
      return false;
    for (std::int64_t i = 0; i < sampled * per_call; ++i)
      bytes += record.sends[logged[i]].payload.bytes;
  }
  occurrence.block_share = static_cast<double>(sampled * block) / static_cast<double>(bytes);
  return true;
}

}  // namespace

std::vector<Occurrence> occurrences_of(const JobRecord& record, const std::vector<int>& sends,
                                       const Dataflow& flow, const Recognised& found,
                                       const std::vector<int>& members,
                                       const std::map<int, std::int64_t>& calls) {
  // A rank that forwards does not say for which root.
  if (calls.size() > 1 && flow.depth > 1) return {};
  std::vector<Occurrence> occurrences;
  for (const auto& entry : calls) {
    const int origin = entry.first;
    const auto root = std::find_if(members.begin(), members.end(), [&](int rank) {
      return found.pattern == Collective::gather ? !flow.data.contains(rank) : rank == origin;
    });
    std::vector<int> own = sends;
    if (calls.size() > 1)
      std::erase_if(own, [&](int send) { return record.sends[send].rank != origin; });
    Occurrence occurrence{members, static_cast<int>(root - members.begin())};
    if (count_sends(record, own, entry.second, found.bytes, occurrence))
      occurrences.push_back(std::move(occurrence));
  }
  return occurrences;
}

}  // namespace hatmpi
