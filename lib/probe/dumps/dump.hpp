#pragma once

#include "probe/dumps/adapter_signs.hpp"
#include "probe/dumps/gpus.hpp"
#include "probe/dumps/near_misses.hpp"
#include "probe/dumps/saved_stack.hpp"

namespace hatmpi {

// What one tool's output says about a machine.
struct Sighting {
  // Most trusted first. hwloc counts caches where lscpu may not, but only guesses at link layers.
  enum class Tool { sysfs, port_listing, hwloc, lscpu, stack };
  Tool tool{};
  std::string source;
  Machine machine;
};

// What a number of saved files say about one machine.
class Dumps {
 public:
  // Reads the output of any number of tools, pasted together with anything between them. Returns
  // whether there was any, and adds the other lines to `unread`.
  bool read(std::string_view text, const std::string& source, std::string& unread);
  void add(Sighting sighting) { sightings_.push_back(std::move(sighting)); }
  // One machine, without a name. Where sightings disagree, the most trusted stands, and `odd_nodes`
  // says so.
  Machine combine(const FindCopy& find_copy, Strings& warnings, Strings& odd_nodes) const;

 private:
  std::vector<Sighting> sightings_;
  // Who runs collectives depends on the fabric too, so this waits until all files are read.
  SavedStack stack_;
  GpuSigns gpus_;
  AdapterSigns adapters_;
  NearMisses near_misses_;
  Strings odd_nodes_;
};

}  // namespace hatmpi
