#include "cluster.hpp"

#include <cmath>
#include <simgrid/kernel/resource/NetworkModelIntf.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/NetZone.hpp>

namespace hatmpi {
namespace {

namespace s4u = simgrid::s4u;

// Links have these unit values, and factors for each message turn them into the platform's times.
constexpr double lane_bytes_per_second = 1e9;
constexpr double link_seconds = 1e-6;
// For each link beyond those of two nodes on one switch.
constexpr double hop_us = 0.05;
constexpr size_t links_through_one_switch = 4;

void share_in_lanes(s4u::Link* link, double lanes) {
  link->set_latency(link_seconds);
  link->set_sharing_policy(s4u::Link::SharingPolicy::NONLINEAR,
                           [lanes](double capacity, int messages) {
                             return capacity * std::min(1.0, messages / lanes);
                           });
}

// All ranks of a node share its memory and its adapter.
auto build_node(s4u::NetZone* fabric, const Platform& platform, unsigned long id,
                std::vector<s4u::Host*>& hosts) {
  const std::string name = "node" + std::to_string(id);
  s4u::NetZone* zone = s4u::create_star_zone(name + "-zone");
  zone->set_parent(fabric);
  auto* host = hosts.emplace_back(zone->create_host(name, 1e9))->get_netpoint();
  auto* gateway = zone->create_router(name + "-port");
  const double memory_lanes = platform.costs(Path::intra).lanes;
  s4u::Link* memory = zone->create_link(name + "-memory", memory_lanes * lane_bytes_per_second);
  share_in_lanes(memory, memory_lanes);
  zone->add_route(host, host, nullptr, nullptr, {s4u::LinkInRoute(memory)});
  const double adapter_lanes = platform.costs(Path::inter).lanes;
  auto* adapter =
      zone->create_split_duplex_link(name + "-adapter", adapter_lanes * lane_bytes_per_second);
  share_in_lanes(adapter->get_link_up(), adapter_lanes);
  share_in_lanes(adapter->get_link_down(), adapter_lanes);
  zone->add_route(host, nullptr, nullptr, nullptr, {{adapter, s4u::LinkInRoute::Direction::UP}},
                  true);
  zone->seal();
  return std::pair{zone->get_netpoint(), gateway};
}

// Two levels with full bisection, 18 nodes to a leaf switch.
s4u::FatTreeParams fat_tree_for(int nodes) {
  const int down = std::min(nodes, 18);
  const auto width = static_cast<unsigned>(down);
  return {2, {width, static_cast<unsigned>(divide_up(nodes, down))}, {1, width}, {1, 1}};
}

// Eight nodes to a router. SimGrid routes minimally, so the one link between two groups stands for
// all that adaptive routing would use, and carries half of what a group can send.
s4u::DragonflyParams dragonfly_for(int nodes) {
  constexpr int per_router = 8;
  const int needed = divide_up(nodes, per_router);
  const int routers =
      std::max(std::min(needed, 16), static_cast<int>(std::ceil(std::sqrt(needed))));
  return {{divide_up(needed, routers), routers * per_router / 2},
          {1, 1},
          {routers, per_router},
          per_router};
}

}  // namespace

std::vector<s4u::Host*> build_cluster(s4u::Engine& engine, const Platform& platform, int nodes,
                                      const Conditions& conditions) {
  std::vector<s4u::Host*> hosts;
  const s4u::ClusterCallbacks node([&](s4u::NetZone* fabric, const auto&, unsigned long id) {
    return build_node(fabric, platform, id, hosts);
  });
  const double bandwidth = platform.costs(Path::inter).lanes * lane_bytes_per_second;
  constexpr auto duplex = s4u::Link::SharingPolicy::SPLITDUPLEX;
  s4u::NetZone* fabric = platform.topology == FabricTopology::dragonfly
                             ? s4u::create_dragonfly_zone("fabric", nullptr, dragonfly_for(nodes),
                                                          node, bandwidth, link_seconds, duplex)
                             : s4u::create_fatTree_zone("fabric", nullptr, fat_tree_for(nodes),
                                                        node, bandwidth, link_seconds, duplex);
  fabric->seal();
  hosts.resize(nodes);
  auto node_of = std::make_shared<std::unordered_map<const s4u::Host*, int>>();
  for (int i = 0; i < nodes; ++i) (*node_of)[hosts[i]] = i;

  auto* network = engine.get_netzone_root()->get_network_model();
  network->set_lat_factor_cb([&platform, &conditions, node_of](double bytes, auto* from, auto* to,
                                                               const auto& links, const auto&) {
    const double latency =
        platform.latency(from == to ? Path::intra : Path::inter, static_cast<Bytes>(bytes));
    const auto hops =
        static_cast<double>(links.size() - std::min(links.size(), links_through_one_switch));
    return (latency * conditions.slowness[node_of->at(from)] + hops * hop_us) * 1e-6 /
           (static_cast<double>(links.size()) * link_seconds);
  });
  network->set_bw_factor_cb([&platform, &conditions, node_of](double bytes, auto* from, auto* to,
                                                              const auto&, const auto&) {
    const double time = platform.costs(from == to ? Path::intra : Path::inter)
                            .transfer_time(static_cast<Bytes>(bytes)) *
                        (from == to ? 1 : conditions.crowding);
    return bytes / (time * conditions.slowness[node_of->at(from)] * 1e-6 * lane_bytes_per_second);
  });
  return hosts;
}

}  // namespace hatmpi
