#include "settings/traffic.hpp"

#include <cmath>

namespace hatmpi {
namespace {

// As in the worker.
constexpr int halo_faces = 6;
constexpr int ranks_in_group = 32;

}  // namespace

std::string describe(Traffic traffic) {
  constexpr std::array texts{"blocking sends between neighbouring cores",
                             "nonblocking sends between neighbouring cores",
                             "blocking sends across a node",
                             "nonblocking sends across a node",
                             "blocking sends between nodes",
                             "nonblocking sends between nodes",
                             "a halo exchange",
                             "Alltoall",
                             "Allreduce in the rows of a grid",
                             "Alltoall in the columns of a grid",
                             "a halo exchange with late ranks",
                             "an exchange of unequal sizes across a node",
                             "an exchange of unequal sizes between nodes",
                             "starting a job",
                             "making a communicator"};
  static_assert(texts.size() == static_cast<size_t>(Traffic::allreduce));
  if (traffic < Traffic::allreduce) return texts.at(static_cast<size_t>(traffic));
  std::string name = name_of(traffic);
  name[0] = static_cast<char>(std::toupper(name[0]));
  return name;
}

std::optional<Collective> collective_of(Traffic traffic) { return collective_in(name_of(traffic)); }

std::optional<Collective> collective_in(std::string operation) {
  operation = replace_all(operation.substr(0, operation.find("_in_")), "staggered_", "");
  return from_name<Collective>(operation.substr(operation.starts_with('i') ? 1 : 0));
}

int ranks_in_column(int ranks) {
  int side = static_cast<int>(std::sqrt(ranks));
  while (ranks % side != 0) --side;
  return side;
}

int TrafficPoint::ranks() const {
  const int all = first_nodes > 0 ? first_nodes * job.ranks_per_node() : job.ranks;
  if (traffic == Traffic::alltoall_in_columns) return ranks_in_column(all);
  return traffic == Traffic::allreduce_in_rows ? all / ranks_in_column(all) : all;
}

std::optional<Traffic> nonblocking_traffic(Collective collective) {
  return from_name<Traffic>("i" + name_of(collective));
}

Traffic pairs_on(Path path, Send send) {
  if (path == Path::intra) return send == Send::blocking ? Traffic::send_far : Traffic::isend_far;
  return send == Send::blocking ? Traffic::send_inter : Traffic::isend_inter;
}

Bytes bytes_sent(const TrafficPoint& point) {
  if (point.traffic == Traffic::halo || point.traffic == Traffic::staggered_halo)
    return halo_faces * point.bytes;
  if (point.traffic == Traffic::alltoall_in_groups)
    return std::min(point.ranks(), ranks_in_group) * point.bytes;
  const auto collective = collective_of(point.traffic);
  return collective ? buffer_bytes(*collective, point.ranks(), point.bytes) : point.bytes;
}

std::vector<Shape> jobs_of(const Layout& layout) {
  std::vector<Shape> jobs;
  for (const int per_node : layout.ranks_per_node) {
    if (layout.nodes * per_node > 1)
      jobs.insert(jobs.begin(), {layout.nodes * per_node, layout.nodes});
  }
  // The densest and the sparsest speak for those between, which verification then times.
  if (jobs.size() > 2) jobs.erase(jobs.begin() + 1, jobs.end() - 1);
  return jobs;
}

double raced_ranks_per_node(const Layout& layout) {
  const std::vector<Shape> jobs = jobs_of(layout);
  return jobs.empty() ? 1 : (jobs.front().ranks_per_node() + jobs.back().ranks_per_node()) / 2.0;
}

}  // namespace hatmpi
