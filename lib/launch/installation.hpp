#pragma once

#include "support/files.hpp"
#include "support/process.hpp"

// Where hatmpi's other parts are.
namespace hatmpi {

// share/hatmpi or libexec/hatmpi beside this program's bin folder, in a build tree or installed.
fs::path share_folder();
fs::path libexec_folder();

// A program or library of ours that `hatmpi build-worker` compiles for each MPI that a site has.
class MpiPart {
 public:
  // For the MPI on the environment's PATH. `kind` starts the name of the part's folder.
  MpiPart(const std::string& kind, const std::string& file_name, Environment environment);

  // The one that was built for this MPI, or else the one that was built with hatmpi.
  fs::path find() const;
  // Whether it was built for this MPI, and since hatmpi was installed.
  bool is_built() const;
  // Compiles a folder of share/hatmpi with mpicxx. The flags come after the sources.
  fs::path build(const std::string& source_folder, const Strings& flags) const;

 private:
  Environment environment_;
  fs::path own_path_;
};

}  // namespace hatmpi
