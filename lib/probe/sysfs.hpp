#pragma once

#include "machine/machine.hpp"
#include "support/files.hpp"

namespace hatmpi {

// "200 Gb/sec (4X HDR)" or "40 (FDR10)".
Quantity parse_rate(const std::string& text);
// From "4X", alone or after a rate.
Count parse_lanes(const std::string& text);
// From gigatransfers a second on each lane, after the encoding.
Quantity pcie_gbps_of(Quantity speed, Quantity lanes);
// As Port::pcie_downgrade.
Text pcie_downgrade_of(Quantity lanes, Quantity most_lanes);
// "4: ACTIVE", "PORT_ACTIVE (4)" and "Active" all give "active".
Text parse_port_state(const std::string& text);
// The ports of one device, such as /sys/class/infiniband/mlx5_0.
std::vector<Port> read_infiniband_device(const fs::path& device);
// The ports under a live or saved /sys/class/infiniband.
std::vector<Port> read_infiniband_class(const fs::path& folder);
// Fills the fabric from the fastest network interface that is up, for nodes without RDMA.
void read_ethernet(const fs::path& sysfs, Machine& machine);

}  // namespace hatmpi
