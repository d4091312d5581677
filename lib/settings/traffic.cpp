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
                             "Alltoall",
                             "Allreduce"};
  static_assert(texts.size() == spellings(Traffic{}).size());
  return texts.at(static_cast<size_t>(traffic));
}

Traffic pairs_on(Path path, Send send) {
  if (path == Path::intra) return send == Send::blocking ? Traffic::send_far : Traffic::isend_far;
  return send == Send::blocking ? Traffic::send_inter : Traffic::isend_inter;
}

Bytes bytes_sent(const TrafficPoint& point) {
  if (point.traffic == Traffic::halo) return halo_faces * point.bytes;
  if (point.traffic != Traffic::alltoall_in_groups) return point.bytes;
  return std::min(point.job.ranks, ranks_in_group) * point.bytes;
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
