#include "workload/job_record.hpp"

#include <sstream>

#include "support/error.hpp"

namespace hatmpi {
namespace {

constexpr int trace_version = 4;

class RecordReader {
 public:
  JobRecord read(std::istream& stream) {
    std::string word;
    for (std::string line; std::getline(stream, line);) {
      ++line_number_;
      if (line.starts_with("call ")) {
        read_call(std::string_view(line).substr(5));
        continue;
      }
      fields_.clear();
      fields_.str(line);
      word = next<std::string>();
      require((line_number_ == 1) == (word == "trace"));
      if (word != "end") read_line(word);
    }
    if (word != "end" || std::ssize(trace_.ranks) != world_) {
      throw RunError("the record of the run is cut short; is the disk full?");
    }
    for (const auto& entry : collectives_) trace_.collectives.push_back(entry.second);
    for (const auto& entry : messages_) trace_.messages.push_back(entry.second);
    for (const auto& entry : other_calls_) trace_.other_calls.push_back(entry.second);
    return std::move(trace_);
  }

 private:
  void require(bool condition) const {
    if (!condition) throw RunError("line {} of the record of the run is damaged", line_number_);
  }

  template <typename Value>
  Value next() {
    Value value{};
    require(static_cast<bool>(fields_ >> value));
    return value;
  }

  int next_below(std::int64_t limit) {
    const int value = next<int>();
    require(value >= 0 && value < limit);
    return value;
  }

  void read_line(const std::string& word) {
    if (word == "trace") return read_heading();
    if (word == "rank") return read_rank();
    require(!trace_.ranks.empty());
    if (word == "group") return read_group();
    if (word == "collective") return read_collective();
    if (word == "messages") return read_messages();
    if (word == "receiving") return read_receiving();
    if (word == "other") return read_other_call();
    if (word == "pml") return read_pml();
    if (word == "link") return read_link();
    if (word == "openmpi") return read_version(trace_.ranks.back().loaded.openmpi);
    if (word == "ucx") return read_version(trace_.ranks.back().loaded.ucx);
    if (word == "thresholds") return read_thresholds();
    if (word == "buffering") return read_buffering();
    if (word == "window") return read_window();
    if (word == "site") return read_site();
    if (word == "send") return read_send();
    require((word == "overlaps" || word == "follows") && !trace_.sends.empty());
    trace_.sends.back().receipts.push_back(
        {read_payload(), word == "overlaps", next<std::int64_t>()});
  }

  void read_heading() {
    if (next<int>() != trace_version) {
      throw RunError("the preload library is from another version of hatmpi; rebuild it");
    }
    world_ = next_below(max_ranks);
    require(world_ > 0);
  }

  void read_rank() {
    require(next<int>() == std::ssize(trace_.ranks));
    TracedRank rank{next_below(world_), next<double>(), next<double>(),
                    next<bool>(),       next<bool>(),   next<bool>()};
    scale_ = rank.mpi_seconds > rank.wall_seconds ? rank.wall_seconds / rank.mpi_seconds : 1;
    rank.mpi_seconds = std::min(rank.mpi_seconds, rank.wall_seconds);
    trace_.ranks.push_back(rank);
    first_site_ = static_cast<int>(trace_.sites.size());
  }

  void read_group() {
    const auto id = next<GroupId>();
    std::vector<int> members;
    for (int rank = 0; fields_ >> rank;) members.push_back(rank);
    // A group with spawned processes has no shape within this job.
    const auto outside = [this](int rank) { return rank < 0 || rank >= world_; };
    if (!members.empty() && std::none_of(members.begin(), members.end(), outside)) {
      trace_.groups[id] = members;
    }
  }

  void add_usage(int range, Usage& usage) {
    usage.min_bytes = range == 0 ? 0 : Bytes{1} << (range - 1);
    usage.max_bytes = range == 0 ? 0 : usage.min_bytes + (usage.min_bytes - 1);
    usage.calls += next<std::int64_t>();
    usage.bytes += next<Bytes>();
    usage.seconds += next<double>() * scale_;
    usage.waiting_seconds += next<double>() * scale_;
  }

  void read_collective() {
    const auto collective = from_name<Collective>(next<std::string>());
    require(collective.has_value());
    const TracedCollective row{*collective, next<GroupId>(), next<bool>()};
    const int range = next_below(64);
    const std::tuple key{row.collective, row.group, row.blocking, range};
    TracedCollective& sum = collectives_.try_emplace(key, row).first->second;
    const double before = sum.usage.seconds;
    add_usage(range, sum.usage);
    const double own = sum.usage.seconds - before;
    sum.least_seconds = std::min(sum.least_seconds.value_or(own), own);
  }

  void read_messages() {
    const MessageUsage row{next<bool>() ? Path::inter : Path::intra,
                           next<bool>() ? Send::blocking : Send::nonblocking};
    const int range = next_below(64);
    add_usage(range, messages_.try_emplace({row.path, row.send, range}, row).first->second.usage);
  }

  void read_receiving() {
    const MessageUsage row{next<bool>() ? Path::inter : Path::intra};
    const int range = next_below(64);
    add_usage(range,
              messages_.try_emplace({row.path, std::nullopt, range}, row).first->second.usage);
  }

  void read_link() {
    Link& link = trace_.links[next<bool>() ? Path::inter : Path::intra];
    link = {next<double>(), next<double>()};
    require(link.bytes_per_second >= 1);
  }

  void read_other_call() {
    const std::string call = lower(next<std::string>());
    OtherUsage& usage = other_calls_.try_emplace(call, OtherUsage{call}).first->second;
    usage.calls += next<std::int64_t>();
    usage.seconds += next<double>() * scale_;
  }

  void read_pml() {
    if (const auto name = next<std::string>(); name != "unknown") trace_.pml = name;
  }

  void read_version(Text& version) { version = next<std::string>(); }

  void read_thresholds() {
    trace_.ranks.back().thresholds =
        TracedThresholds{next<std::string>(), next<std::string>(), next<std::string>() == "y"};
  }

  void read_buffering() {
    TracedRank& rank = trace_.ranks.back();
    for (const Path path : {Path::intra, Path::inter}) {
      if (const auto bytes = next<Bytes>(); bytes > 0) rank.smallest_send[path] = bytes;
    }
    for (std::string kind; fields_ >> kind;) {
      const TracedStep step{kind == "s", next<int>()};
      require(step.sends || kind == "r");
      require(step.peer >= (step.sends ? 0 : TracedStep::anyone) && step.peer < world_);
      rank.steps.push_back(step);
    }
  }

  void read_window() {
    trace_.windows.push_back(
        {next<Nanoseconds>(), next<Nanoseconds>(), next<Nanoseconds>(), {}, next<int>() != 0});
    require(trace_.windows.size() == trace_.ranks.size());
  }

  void read_call(std::string_view words) {
    auto call = parse_logged_call(words, world_);
    require(call && !trace_.windows.empty() && call->site < std::ssize(trace_.sites) - first_site_);
    if (call->site >= 0) call->site += first_site_;
    trace_.windows.back().calls.push_back(std::move(*call));
  }

  void read_site() {
    TracedSite site{0, next<GroupId>(), next<std::int64_t>()};
    CodeAddress code{"", next<std::uint64_t>(), next<std::uint64_t>()};
    std::getline(fields_ >> std::ws, code.module);
    const auto [entry, is_new] = code_.try_emplace(code, static_cast<int>(code_.size()));
    if (is_new) trace_.code.push_back(code);
    site.code = entry->second;
    trace_.sites.push_back(site);
  }

  Payload read_payload() {
    return {next_below(world_),   next<std::int64_t>(),  next<Bytes>(),
            next<std::int64_t>(), next<std::uint64_t>(), next<std::uint64_t>()};
  }

  void read_send() {
    const Payload payload = read_payload();
    require(payload.bytes > 0);
    const int site = first_site_ + next_below(std::ssize(trace_.sites) - first_site_);
    ++trace_.sites[site].logged;
    trace_.sends.push_back({static_cast<int>(trace_.ranks.size()) - 1, site, payload});
  }

  JobRecord trace_;
  std::istringstream fields_;
  int line_number_ = 0;
  int world_ = 0;
  int first_site_ = 0;
  double scale_ = 1;
  std::map<CodeAddress, int> code_;
  std::map<std::tuple<Collective, GroupId, bool, int>, TracedCollective> collectives_;
  std::map<std::tuple<Path, std::optional<Send>, int>, MessageUsage> messages_;
  std::map<std::string, OtherUsage> other_calls_;
};

}  // namespace

std::vector<int> JobRecord::node_of_ranks() const {
  std::vector<int> nodes;
  for (const auto& rank : ranks) nodes.push_back(rank.node);
  return nodes;
}

JobRecord read_job_record(std::istream& stream) { return RecordReader().read(stream); }

}  // namespace hatmpi
