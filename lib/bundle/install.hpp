#pragma once

#include "bundle/manifest.hpp"

namespace hatmpi {

struct Generation {
  // The bundle's name and a hash of its content.
  std::string id;
  std::string name;
  // What its name stands for now under its MPI, and what a plain `module load hatmpi` gives there.
  bool active = false;
  bool is_default_for_its_mpi = false;
  // The latest to be activated.
  bool is_default = false;
  std::string published_on = {};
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
  // The generations that a name, or "default", stands for: one for each MPI, the latest first.
  Strings active_under(const std::string& name) const;
  void add_to_history(const std::string& name, const std::string& id) const;
  void write_entry_points() const;

  fs::path prefix_;
  fs::path staged_;
};

}  // namespace hatmpi
