#pragma once

#include "machine/machine.hpp"

namespace hatmpi {

// What a source says about an RDMA device, beyond its ports.
struct DeviceIdentity {
  Count vendor_id;
  Count part_id;
  bool is_iwarp = false;
  // Shared by all functions of one adapter, in any tool's spelling.
  Text system_guid;

  // Only Mellanox has a type such as "MT4129", whatever udev has named the device.
  void read_type(const std::string& type);
};

// Sets the port's kind and adapter. Omni-Path, EFA and iWARP can all report the link layer
// "InfiniBand", so the device decides first. Without a link layer the kind may stay unknown.
void identify(Port& port, const DeviceIdentity& identity);
// For sources without a link layer: only a subnet manager hands out LIDs, and Ethernet has none.
void identify_by_lid(Port& port, Count lid);
// For a node with hsn or cxi devices, once its ports are known.
void note_slingshot(Machine& machine);
// Both from verbs' codes, and the rate in Gb/s.
Count link_lanes(int width_code);
Quantity link_rate(int width_code, int speed_code);
// Sorts the ports, and fills machine.fabric from those that MPI will use: the fastest active ones
// of the best kind among those that UCX_NET_DEVICES admits. Returns why others do not count.
Strings describe_fabric(Machine& machine);

}  // namespace hatmpi
