#include "bundle/task_prolog.hpp"

#include <fmt/format.h>

#include "launch/loader_scripts.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace hatmpi {
namespace {

bool is_released_prolog(const std::string& script) {
  constexpr std::array released{"f116f0ae5c0510e8222a0478f0b1b91e58696f5d200d488d0523f5e9ad976bc5",
                                "47f7c70255f659a78245caffe57f858892b3fede1a531b11b9509331b95c5306"};
  return script == loader_script(prolog_file) || contains(released, sha256(script));
}

}  // namespace

FileSet retired_prolog(const fs::path& path) {
  FileSet files{{prolog_file, loader_script(prolog_file)}};
  if (!fs::exists(path) || is_released_prolog(read_bytes(path, MiB))) return files;
  const std::string script = read_bytes(path, MiB);
  const std::string copy = fmt::format("retired-{}-{}", sha256(script).substr(0, 8), prolog_file);
  files[copy] = script;
  log_warning(fmt::format(
      "{} was changed by hand, and now does nothing; move your own lines from {} to a task prolog "
      "of your own",
      path.string(), copy));
  return files;
}

bool can_hang_jobs(const fs::path& prolog) {
  return fs::exists(prolog) && read_bytes(prolog, MiB) != loader_script(prolog_file);
}

}  // namespace hatmpi
