#include "settings/traffic.hpp"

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
                             "Alltoall"};
  if (traffic < Traffic::allreduce) return texts.at(static_cast<size_t>(traffic));
  std::string name = name_of(traffic);
  name[0] = static_cast<char>(std::toupper(name[0]));
  return name;
}

std::optional<Collective> collective_of(Traffic traffic) {
  if (traffic == Traffic::alltoall_in_groups) return Collective::alltoall;
  return from_name<Collective>(name_of(traffic).substr(is_nonblocking_collective(traffic) ? 1 : 0));
}

std::optional<Traffic> nonblocking_traffic(Collective collective) {
  return from_name<Traffic>("i" + name_of(collective));
}

Traffic pairs_on(Path path, Send send) {
  if (path == Path::intra) return send == Send::blocking ? Traffic::send_far : Traffic::isend_far;
  return send == Send::blocking ? Traffic::send_inter : Traffic::isend_inter;
}

Bytes bytes_sent(const TrafficPoint& point) {
  if (point.traffic == Traffic::halo) return halo_faces * point.bytes;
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
  return jobs;
}

}  // namespace hatmpi
