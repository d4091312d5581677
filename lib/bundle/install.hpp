#pragma once

#include "bundle/entry_points.hpp"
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
  // Of all_jobs, while it is on trial.
  int share = 0;
  bool is_revoked = false;
};

// A folder of published bundles. Generations never change or go away; only its history grows.
class Prefix {
 public:
  // With a destdir, files are staged below it. They refer to the prefix itself, and add to what
  // that holds.
  Prefix(const fs::path& prefix, const fs::path& destdir);

  // Writes a generation that nothing names yet, and returns its id. Publishing the same content
  // again changes nothing.
  std::string publish(Manifest manifest) const;
  // Adds to the history those of the events that change anything. Users get all of them or none.
  void change(const std::vector<Event>& events) const;
  std::vector<Event> history() const;
  // It refers to this prefix.
  Rollout rollout() const { return rollout_after(history()); }
  Rollout rollout_after(const std::vector<Event>& events) const;
  Audience audience_of(const std::string& id) const { return audience_in(entry_of(id).heading); }

  std::vector<Generation> generations() const;
  // Throws InputError when there is no such generation.
  void require_generation(const std::string& id) const;
  Manifest manifest_of(const std::string& id) const { return load_manifest(place_of(id)); }
  // Those that a job can get without naming them, for all MPIs.
  std::vector<Generation> active_generations() const;
  // What would go wrong for jobs in the files that the site keeps here.
  Strings problems() const;
  const fs::path& path() const { return prefix_; }
  bool is_staged() const { return staged_ != prefix_; }
  fs::path home_of(const std::string& id) const { return prefix_ / "generations" / id; }

 private:
  // The staged file of that name, or else the prefix's own.
  fs::path present(const fs::path& name) const;
  fs::path place_of(const std::string& id) const { return present(fs::path("generations") / id); }
  const GenerationEntry& entry_of(const std::string& id) const;

  fs::path prefix_;
  fs::path staged_;
  // Generations never change.
  mutable std::map<std::string, GenerationEntry> entries_;
};

bool is_prefix(const fs::path& folder);

}  // namespace hatmpi
