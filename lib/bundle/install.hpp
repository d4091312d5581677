#pragma once

#include "bundle/manifest.hpp"

namespace hatmpi {

struct Generation {
  // The bundle's name and a hash of its content.
  std::string id;
  std::string name;
  // What its name stands for now, and what a plain `module load hatmpi` gives.
  bool active = false;
  bool is_default = false;
};

// A folder of published bundles. Generations never change or go away; only links to them move.
class Prefix {
 public:
  // With a destdir, files are staged below it but refer to the prefix itself.
  Prefix(const fs::path& prefix, const fs::path& destdir);

  // Returns the generation's id. Publishing the same content again changes nothing.
  std::string publish(Manifest manifest, const std::string& task_prolog) const;
  void activate(const std::string& id) const;
  std::vector<Generation> generations() const;
  // Throws InputError when there is no such generation.
  void require_generation(const std::string& id) const;
  Manifest manifest_of(const std::string& id) const;
  fs::path home_of(const std::string& id) const { return prefix_ / "generations" / id; }

 private:
  void write_module_defaults() const;

  fs::path prefix_;
  fs::path staged_;
};

}  // namespace hatmpi
