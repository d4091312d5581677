#pragma once

#include <map>
#include <string>

// What sysfs says of this node's adapters.
namespace worker {

// Binds this rank to the cores beside an adapter or interface, unless it is on them already or may
// use none of them. Memory that it touches from then on is beside the adapter too.
void move_beside(const std::string& device);

// By names such as "mlx5_0:1/symbol_error". Counters at zero are left out.
using PortErrors = std::map<std::string, std::string>;
PortErrors port_errors();

}  // namespace worker
