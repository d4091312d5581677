#include "replay/replacements.hpp"

#include <cmath>

namespace hatmpi {
namespace {

// One call of a hand-written collective.
struct HandWritten {
  int finding = 0;
  const Occurrence* occurrence = nullptr;
  // By sender and receiver.
  std::map<std::pair<int, int>, Bytes> bytes = {};
  std::vector<int> meetings = {};

  bool is_whole() const {
    std::int64_t sends = 0;
    for (const auto& entry : occurrence->sends_per_call) sends += entry.second;
    return std::ssize(meetings) == sends;
  }
  Bytes mean_block() const {
    Bytes total = 0;
    for (const auto& entry : bytes) total += entry.second;
    return std::min<Bytes>(std::llround(occurrence->block_share * static_cast<double>(total)),
                           largest_replayed_block);
  }
};

std::vector<HandWritten> whole_calls(const PairedCalls& paired,
                                     const std::vector<Finding>& findings) {
  std::map<std::int64_t, HandWritten> by_site;
  for (int i = 0; i < std::min<int>(static_cast<int>(findings.size()), most_replaced_findings);
       ++i) {
    for (const Occurrence& occurrence : findings[i].occurrences) {
      for (const auto& entry : occurrence.sends_per_call)
        by_site[entry.first] = {i + 1, &occurrence};
    }
  }
  // By an occurrence's first site, and the number of the call.
  std::map<std::pair<int, std::int64_t>, HandWritten> calls;
  for (int rank = 0; rank < std::ssize(paired.ranks); ++rank) {
    for (const PairedCall& call : paired.ranks[rank]) {
      const LoggedCall& send = call.logged;
      const auto site = by_site.find(send.site);
      if (site == by_site.end() || !paired.is_replayed(call)) continue;
      const auto& per_call = site->second.occurrence->sends_per_call;
      const std::int64_t number = send.ordinal_at_site / per_call.at(static_cast<int>(send.site));
      HandWritten& found =
          calls.try_emplace({per_call.begin()->first, number}, site->second).first->second;
      found.bytes[{rank, send.peer}] += send.bytes;
      found.meetings.push_back(call.meeting);
    }
  }
  std::vector<HandWritten> whole;
  for (auto& entry : calls) {
    if (entry.second.is_whole()) whole.push_back(std::move(entry.second));
  }
  return whole;
}

// Blocks that went directly keep their sizes, and the others get the mean.
Step replacement_on(int rank, const HandWritten& call, const Finding& finding, Bytes mean) {
  using enum Collective;
  const std::vector<int>& members = call.occurrence->members;
  const bool has_root = finding.pattern != allgather && finding.pattern != alltoall;
  Step step{.kind = Step::Kind::collective,
            .collective = from_name<Collective>(finding.replacement.substr(4)).value(),
            .peer = has_root ? call.occurrence->root : 0,
            .bytes = mean,
            .finding = call.finding,
            .is_replacement = true};
  const auto block = [&](int from, int to) {
    const auto sent = call.bytes.find({from, to});
    return finding.route == "direct" && sent != call.bytes.end() ? sent->second : mean;
  };
  const int root = members[step.peer];
  if (step.collective == gatherv) step.bytes = block(rank, root);
  if (step.collective == scatterv) step.bytes = block(root, rank);
  if (step.collective == allgatherv) step.bytes = block(rank, members[rank == members[0] ? 1 : 0]);
  if (step.collective == alltoallv) {
    for (const int from : members) step.blocks.push_back(block(from, rank));
  }
  return step;
}

}  // namespace

Replacements find_replacements(const PairedCalls& paired, const std::vector<Finding>& findings) {
  const std::vector<HandWritten> calls = whole_calls(paired, findings);
  Replacements replacements;
  std::unordered_map<int, size_t> call_of_meeting;
  std::vector<Bytes> means;
  for (const HandWritten& call : calls) {
    for (const int meeting : call.meetings) {
      call_of_meeting[meeting] = means.size();
      replacements.finding_of_meeting[meeting] = call.finding;
    }
    means.push_back(call.mean_block());
  }
  for (int rank = 0; rank < std::ssize(paired.ranks); ++rank) {
    const auto& lines = paired.ranks[rank];
    std::map<size_t, size_t> last_line_of;
    for (size_t i = 0; i < lines.size(); ++i) {
      const auto call = call_of_meeting.find(lines[i].meeting);
      // The wait for a send can come much later.
      const bool ends_a_send = lines[i].started && lines[*lines[i].started].logged.is_send();
      if (call != call_of_meeting.end() && !ends_a_send) last_line_of[call->second] = i;
    }
    auto& own = replacements.calls.emplace_back();
    for (const auto& [number, line] : last_line_of) {
      const HandWritten& call = calls[number];
      own[line] = {replacement_on(rank, call, findings[call.finding - 1], means[number]),
                   &call.occurrence->members};
    }
  }
  return replacements;
}

}  // namespace hatmpi
