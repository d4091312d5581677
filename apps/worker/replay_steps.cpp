#include "replay_steps.hpp"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <numeric>
#include <set>
#include <sstream>

namespace worker {
namespace {

constexpr int part_tag = 9;

// The lines up to the next rank's.
std::string next_section(std::istream& file) {
  std::string section;
  for (std::string word, rest; file >> word && std::getline(file, rest);) {
    if (word == "rank" || word == "end") break;
    if (word != "profile") section.append(word).append(rest) += '\n';
  }
  return section;
}

std::string from_rank_zero(std::string text) {
  int length = static_cast<int>(text.size());
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibcast(&length, 1, MPI_INT, 0, MPI_COMM_WORLD, &request);
  wait_quietly(request);
  text.resize(length);
  MPI_Ibcast(text.data(), length, MPI_CHAR, 0, MPI_COMM_WORLD, &request);
  wait_quietly(request);
  return text;
}

std::vector<int> remaining_numbers(std::istream& words) {
  return {std::istream_iterator<int>(words), {}};
}

struct Heading {
  explicit Heading(const std::string& text) {
    std::istringstream lines(text);
    for (std::string line, word; std::getline(lines, line);) {
      std::istringstream words(line);
      words >> word;
      if (word == "window") words >> start;
      if (word == "nodes") nodes = remaining_numbers(words);
      if (word == "communicator") communicators.push_back(remaining_numbers(words));
    }
  }

  std::int64_t start = 0;
  std::vector<int> nodes;
  std::vector<std::vector<int>> communicators;
};

// For each traced rank, the rank that plays it. Those that shared a node do so again if they can.
std::vector<int> players_of(const std::vector<int>& nodes, const Placement& placement) {
  std::map<int, int> taken;
  std::vector<int> players;
  bool fit = true;
  for (const int node : nodes) {
    players.push_back(node * placement.ranks_per_node + taken[node]);
    fit = ++taken[node] <= placement.ranks_per_node && fit;
  }
  if (!fit || static_cast<int>(taken.size()) != placement.nodes)
    std::iota(players.begin(), players.end(), 0);
  return players;
}

// One at a time, so that rank 0 never holds the whole trace.
std::string hand_out_sections(std::istream& file, const std::vector<int>& players, bool plays) {
  std::string own;
  int length = 0;
  if (world_rank() == 0) {
    for (const int player : players) {
      const std::string section = next_section(file);
      length = static_cast<int>(section.size());
      if (player == 0) {
        own = section;
        continue;
      }
      MPI_Send(&length, 1, MPI_INT, player, part_tag, MPI_COMM_WORLD);
      MPI_Send(section.data(), length, MPI_CHAR, player, part_tag, MPI_COMM_WORLD);
    }
  } else if (plays) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&length, 1, MPI_INT, 0, part_tag, MPI_COMM_WORLD, &request);
    wait_quietly(request);
    own.resize(length);
    MPI_Recv(own.data(), length, MPI_CHAR, 0, part_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return own;
}

// All data are zeros, so blocks may overlap where an offset would not fit an int.
Extents laid_out(std::vector<int> counts) {
  Extents blocks{std::move(counts), {}};
  int offset = 0;
  for (const int count : blocks.counts) {
    if (count > INT_MAX - offset) offset = 0;
    blocks.offsets.push_back(offset);
    offset += count;
  }
  return blocks;
}

std::vector<ReplayStep> parse_steps(const std::string& section) {
  const char* wanted = std::getenv("OMPI_HATMPI_REPLACED_FINDING");
  const int replaced = wanted != nullptr ? std::stoi(wanted) : 0;
  std::vector<ReplayStep> steps;
  std::istringstream lines(section);
  std::istringstream words;
  for (std::string line, flags; std::getline(lines, line);) {
    words.clear();
    words.str(line);
    ReplayStep& step = steps.emplace_back();
    int finding = 0;
    words >> step.name >> flags >> step.gap >> step.polls >> finding >> step.peer >> step.channel >>
        step.bytes;
    step.nonblocking = flags.find('n') != std::string::npos;
    step.in_place = flags.find('p') != std::string::npos;
    step.non_commutative = flags.find('o') != std::string::npos;
    step.own = laid_out(remaining_numbers(words));
    if (finding > 0 && (finding == replaced) != (flags.find('r') != std::string::npos))
      step.name = "compute";
  }
  return steps;
}

MPI_Comm communicator_of(const std::vector<int>& ranks, MPI_Comm job) {
  MPI_Comm comm = MPI_COMM_NULL;
  if (std::find(ranks.begin(), ranks.end(), rank_in(job)) == ranks.end()) return comm;
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm_group(job, &all);
  MPI_Group_incl(all, static_cast<int>(ranks.size()), ranks.data(), &group);
  MPI_Comm_create_group(job, group, part_tag, &comm);
  MPI_Group_free(&group);
  MPI_Group_free(&all);
  return comm;
}

// The trace has each size once, so the ranks tell each other theirs.
void share_blocks(const std::vector<ReplayStep*>& steps, MPI_Comm comm) {
  const size_t ranks = size_of(comm);
  std::vector<int> out;
  for (size_t rank = 0; rank < ranks; ++rank) {
    for (const ReplayStep* step : steps)
      out.push_back(step->own.counts.empty() ? step->bytes : step->own.counts[rank]);
  }
  std::vector<int> in(out.size());
  const int count = static_cast<int>(steps.size());
  MPI_Alltoall(out.data(), count, MPI_INT, in.data(), count, MPI_INT, comm);
  for (size_t i = 0; i < steps.size(); ++i) {
    std::vector<int> counts;
    for (size_t rank = 0; rank < ranks; ++rank) counts.push_back(in[rank * steps.size() + i]);
    steps[i]->others = laid_out(counts);
  }
}

}  // namespace

ReplayPart load_part(const std::string& path, const Placement& placement) {
  std::ifstream file;
  if (world_rank() == 0) {
    file.open(path);
    if (!file) throw std::runtime_error("rank 0 cannot read " + path + "; put it where it can");
  }
  const Heading heading(from_rank_zero(next_section(file)));
  if (heading.nodes.empty() || static_cast<int>(heading.nodes.size()) > size_of(MPI_COMM_WORLD))
    throw std::runtime_error(path + " is not a trace of this many ranks");
  const std::vector<int> players = players_of(heading.nodes, placement);
  const auto role = std::find(players.begin(), players.end(), world_rank());
  const bool plays = role != players.end();
  ReplayPart part{
      MPI_COMM_NULL, heading.start == 0, {}, parse_steps(hand_out_sections(file, players, plays))};
  MPI_Comm_split(MPI_COMM_WORLD, plays ? 0 : MPI_UNDEFINED,
                 static_cast<int>(role - players.begin()), &part.job);
  if (!plays) return part;
  for (const auto& ranks : heading.communicators)
    part.communicators.push_back(communicator_of(ranks, part.job));
  const std::set<std::string> uneven{"allgatherv", "alltoallv", "alltoallw",
                                     "gatherv",    "scatterv",  "reduce_scatter"};
  std::map<int, std::vector<ReplayStep*>> by_communicator;
  for (ReplayStep& step : part.steps) {
    if (uneven.count(step.name) > 0) by_communicator[step.channel].push_back(&step);
  }
  for (const auto& [number, steps] : by_communicator)
    share_blocks(steps, part.communicators[number]);
  return part;
}

}  // namespace worker
