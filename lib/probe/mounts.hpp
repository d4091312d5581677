#pragma once

#include "machine/machine.hpp"
#include "support/text.hpp"

namespace hatmpi {

// The size of /dev/shm and the place of TMPDIR, from /proc/mounts, mount or df.
class Mounts {
 public:
  void read(const std::string& line);
  void apply_to(Machine& machine) const;

 private:
  // By folder, with a slash at its end.
  std::map<std::string, std::string> file_systems_;
  std::string temporary_folder_ = "/tmp";
  Count shm_bytes_;
};

}  // namespace hatmpi
