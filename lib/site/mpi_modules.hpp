#pragma once

#include "site/site_file.hpp"
#include "support/process.hpp"

namespace hatmpi {

// What is known here of one of a site's MPIs.
struct FoundMpi {
  // With its modules loaded. Nothing on a computer that does not have them.
  std::optional<Environment> environment = {};
  std::string ompi_info = {};
  Text openmpi = {};
  Text ucx = {};
};

// Loads each MPI's modules once, in a shell of its own.
class MpiModules {
 public:
  explicit MpiModules(Environment environment) : environment_(std::move(environment)) {}

  // Without a module system, the versions are the file's, or that in the module's name. Throws
  // InputError with the line of an MPI that cannot be loaded or is not supported.
  const FoundMpi& find(const SiteMpi& mpi);

 private:
  FoundMpi look_for(const SiteMpi& mpi) const;

  Environment environment_;
  std::map<Strings, FoundMpi> found_;
};

}  // namespace hatmpi
