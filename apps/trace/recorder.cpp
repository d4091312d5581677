#include "recorder.hpp"

#include <algorithm>
#include <numeric>
#include <sstream>
#include <string_view>

#include "../worker/selected_pml.hpp"
#include "loaded_stack.hpp"

namespace trace {
namespace {

constexpr size_t max_groups = 4096;
constexpr size_t max_group_members = 1 << 21;
constexpr size_t max_collective_rows = 8192;

std::vector<int> world_ranks_of(MPI_Comm comm, bool remote) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group world = MPI_GROUP_NULL;
  (remote ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &group);
  PMPI_Comm_group(MPI_COMM_WORLD, &world);
  int size = 0;
  PMPI_Group_size(group, &size);
  std::vector<int> ranks(size);
  std::iota(ranks.begin(), ranks.end(), 0);
  std::vector<int> translated = ranks;
  if (group != world)
    PMPI_Group_translate_ranks(group, size, ranks.data(), world, translated.data());
  PMPI_Group_free(&group);
  PMPI_Group_free(&world);
  return translated;
}

std::ostream& operator<<(std::ostream& out, const Tally& tally) {
  return out << tally.calls << ' ' << tally.bytes << ' ' << tally.seconds << ' ' << tally.polling;
}

}  // namespace

Bytes bytes_of(std::int64_t count, MPI_Datatype type) {
  MPI_Count size = 0;
  if (count > 0) PMPI_Type_size_x(type, &size);
  return count * size;
}

Region region_of(const void* buffer, int count, MPI_Datatype type) {
  const Bytes bytes = bytes_of(count, type);
  if (bytes == 0) return {};
  MPI_Count lower = 0;
  MPI_Count stride = 0;
  MPI_Count span = 0;
  PMPI_Type_get_extent_x(type, &lower, &stride);
  PMPI_Type_get_true_extent_x(type, &lower, &span);
  const bool dense = span * count == bytes && (count == 1 || stride == span);
  return {dense ? static_cast<const char*>(buffer) + lower : nullptr, bytes};
}

void Recorder::start() {
  int level = 0;
  int size = 0;
  PMPI_Query_thread(&level);
  threaded_ = level == MPI_THREAD_MULTIPLE;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  PMPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm node = MPI_COMM_NULL;
  PMPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  on_this_node_.resize(size);
  for (const int rank : world_ranks_of(node, false)) on_this_node_[rank] = true;
  PMPI_Comm_free(&node);
  std::array<double, 101> idle{};
  for (double& seconds : idle) seconds = timed([] { return 0; }).seconds;
  std::sort(idle.begin(), idle.end());
  clock_seconds_ = idle[idle.size() / 2];
  loaded_stack_ = describe_loaded_stack();
  started_ = now();
  on_ = true;
}

const Group* Recorder::find_group(MPI_Comm comm) {
  if (groups_.size() >= max_groups || group_members_ >= max_group_members) {
    // Lets the communicators of known groups through, such as one more copy of the world.
    int comparison = 0;
    PMPI_Comm_compare(comm, MPI_COMM_WORLD, &comparison);
    if (comparison != MPI_IDENT && comparison != MPI_CONGRUENT) return nullptr;
  }
  int inter = 0;
  PMPI_Comm_test_inter(comm, &inter);
  Group group{0, world_ranks_of(comm, inter != 0)};
  if (inter == 0) PMPI_Comm_rank(comm, &group.own_rank);
  const std::string_view members(reinterpret_cast<const char*>(group.world_ranks.data()),
                                 group.world_ranks.size() * sizeof(int));
  group.id = std::hash<std::string_view>{}(members) >> 1U;
  const auto [known, is_new] = groups_.try_emplace(group.id, group);
  if (is_new) group_members_ += group.world_ranks.size();
  return &known->second;
}

const Group* Recorder::group_of(MPI_Comm comm) {
  if (comm != last_used_.first) {
    const auto [entry, is_new] = communicators_.try_emplace(comm);
    if (is_new) entry->second = find_group(comm);
    last_used_ = *entry;
  }
  return last_used_.second;
}

void Recorder::forget(MPI_Comm comm) {
  communicators_.erase(comm);
  last_used_ = {};
}

Tally* Recorder::collective(const char* name, bool blocking, const Group& group, Bytes bytes) {
  const std::tuple key{group.id, range_of(bytes), name, blocking};
  if (collectives_.size() >= max_collective_rows && collectives_.count(key) == 0) return nullptr;
  return &collectives_[key];
}

std::string Recorder::text() const {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  const auto node = std::find(on_this_node_.begin(), on_this_node_.end(), true);
  out << "rank " << rank_ << ' ' << node - on_this_node_.begin() << ' ' << now() - started_ << ' '
      << mpi_seconds_ << ' ' << non_commutative_ << ' ' << shifted_reduction_ << ' ' << null_type_
      << '\n'
      << loaded_stack_;
  for (const auto& [id, group] : groups_) {
    if (group.own_rank != 0) continue;
    out << "group " << id;
    for (const int rank : group.world_ranks) out << ' ' << rank;
    out << '\n';
  }
  for (const auto& [key, tally] : collectives_) {
    const auto& [group, range, name, blocking] = key;
    out << "collective " << name << ' ' << group << ' ' << blocking << ' ' << range << ' ' << tally
        << '\n';
  }
  for (const bool remote : {false, true}) {
    for (const bool blocking : {false, true}) {
      const auto& ranges = messages_[remote][blocking];
      for (size_t range = 0; range < ranges.size(); ++range) {
        if (ranges[range].calls == 0) continue;
        out << "messages " << remote << ' ' << blocking << ' ' << range << ' ' << ranges[range]
            << '\n';
      }
    }
    for (size_t range = 0; range < receiving_[remote].size(); ++range) {
      if (const Tally& tally = receiving_[remote][range]; tally.seconds > 0)
        out << "receiving " << remote << ' ' << range << ' ' << tally << '\n';
    }
  }
  for (const auto& [name, tally] : other_calls_)
    out << "other " << name << ' ' << tally.calls << ' ' << tally.seconds << '\n';
  if (rank_ == 0) out << "pml " << worker::selected_pml() << '\n';
  return out.str();
}

}  // namespace trace
