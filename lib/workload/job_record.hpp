#pragma once

#include <istream>
#include <map>

#include "workload/logged_call.hpp"
#include "workload/profile.hpp"

// What the preload library in apps/trace/ records about one job. Ranks are those of the world.
namespace hatmpi {

// UCX's settings in one rank, as it prints them.
struct TracedThresholds {
  // UCX_RNDV_THRESH and UCX_RNDV_SEND_NBR_THRESH.
  std::string every_send;
  std::string blocking;
  bool per_path = false;
};

// A send that a lowered threshold would keep waiting, or the posting of a receive with room for
// one.
struct TracedStep {
  // The peer of a receive that may be from any rank.
  static constexpr int anyone = -1;

  bool sends = false;
  int peer = 0;
};

struct TracedRank {
  // The lowest rank on its node.
  int node = 0;
  double wall_seconds = 0;
  double mpi_seconds = 0;
  bool non_commutative = false;
  // It reduced a datatype whose lower bound is not 0.
  bool shifted_reduction = false;
  // It passed a null pointer as a send type that tuned reads under a rule.
  bool null_type = false;
  StackVersions loaded = {};
  // Nothing unless UCX carried its messages.
  std::optional<TracedThresholds> thresholds = {};
  // Of its standard-mode blocking sends from 8 KiB to below 256 KiB.
  std::map<Path, Bytes> smallest_send = {};
  // The first ones.
  std::vector<TracedStep> steps = {};
};

struct TracedCollective {
  Collective collective{};
  GroupId group = 0;
  bool blocking = true;
  Usage usage;
  // Of the rank that spent least in it.
  std::optional<double> least_seconds = {};
};

// Addresses are as in the module's file.
struct CodeAddress {
  std::string module;
  std::uint64_t function = 0;
  std::uint64_t call = 0;
  auto operator<=>(const CodeAddress&) const = default;
};

// One rank's sends from one place in the code on one group of ranks.
struct TracedSite {
  // An index into JobRecord::code.
  int code = 0;
  GroupId group = 0;
  std::int64_t sends = 0;
  // How many of them are in the record: the first ones.
  std::int64_t logged = 0;
};

// A message as one of its ends saw it.
struct Payload {
  int peer = 0;
  // How many messages went the same way before it.
  std::int64_t ordinal = 0;
  Bytes bytes = 0;
  // Zero for a datatype with gaps.
  std::int64_t address = 0;
  // Hashes of a part and of the whole; zero when unknown.
  std::uint64_t sample = 0;
  std::uint64_t digest = 0;

  // Zeros look alike wherever they come from.
  bool is_telling() const { return sample > 1; }
};

// An earlier receive that a send's data may come from, hashed at the time of that send.
struct Receipt {
  Payload payload;
  // It lies in the send's buffer. Otherwise it is only the latest of the same size.
  bool overlaps = false;
  // How many messages had come from that peer by the time of the send.
  std::int64_t arrived = 0;
};

struct TracedSend {
  int rank = 0;
  // An index into JobRecord::sites.
  int site = 0;
  Payload payload;
  std::vector<Receipt> receipts;
};

struct JobRecord {
  std::vector<TracedRank> ranks;
  std::map<GroupId, std::vector<int>> groups;
  Text pml;
  std::map<Path, Link> links;
  // These three hold sums over ranks, scaled where a rank's threads were in MPI at the same time.
  std::vector<TracedCollective> collectives;
  // A row without calls holds the time of receiving.
  std::vector<MessageUsage> messages;
  std::vector<OtherUsage> other_calls;
  std::vector<CodeAddress> code;
  std::vector<TracedSite> sites;
  // Rank by rank, each in the order of sending.
  std::vector<TracedSend> sends;
  // One for each rank, when a trace was asked for.
  std::vector<LoggedWindow> windows;

  std::vector<int> node_of_ranks() const;
};

// Throws RunError for a record that is damaged, cut short or from another version.
JobRecord read_job_record(std::istream& stream);

}  // namespace hatmpi
