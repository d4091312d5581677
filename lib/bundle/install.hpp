#pragma once

#include "bundle/manifest.hpp"
#include "support/folder_update.hpp"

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

  // Writes a generation that nothing names yet, and returns its id. Publishing the same content
  // again changes nothing.
  std::string publish(Manifest manifest) const;
  // Gives a generation its module, and makes it what its name and the default stand for if asked.
  // Users get all of that or none.
  void offer(const std::string& id, bool activates) const;
  std::vector<Generation> generations() const;
  // Throws InputError when there is no such generation.
  void require_generation(const std::string& id) const;
  Manifest manifest_of(const std::string& id) const;
  // The default and each name's generations, for all MPIs.
  std::vector<Generation> active_generations() const;
  // What would go wrong for jobs in the files that the site keeps here.
  Strings problems() const;
  const fs::path& path() const { return prefix_; }
  bool is_staged() const { return staged_ != prefix_; }
  fs::path home_of(const std::string& id) const { return prefix_ / "generations" / id; }

 private:
  // By name, or "default", the generations in the order in which they were activated.
  using History = std::map<std::string, Strings>;

  History history() const;
  // Its part of settings.txt, which is empty for a damaged one.
  std::string load_data(const std::string& id) const;
  // The generations that a name stands for: one for each MPI, the latest first.
  Strings active_among(const Strings& activated) const;
  FileSet entry_points(const History& history) const;

  fs::path prefix_;
  fs::path staged_;
};

}  // namespace hatmpi
