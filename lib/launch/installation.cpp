#include "launch/installation.hpp"

#include <set>
#include "support/error.hpp"

namespace hatmpi {

fs::path share_folder() { return this_program().parent_path().parent_path() / "share/hatmpi"; }
fs::path libexec_folder() { return this_program().parent_path().parent_path() / "libexec/hatmpi"; }

MpiPart::MpiPart(const std::string& kind, const std::string& file_name, Environment environment)
    : environment_(std::move(environment)) {
  // One Open MPI version is often installed several times, once per compiler.
  const fs::path ompi_info = find_program("ompi_info", environment_).value_or("");
  const std::string installation = sha256(fs::weakly_canonical(ompi_info).string()).substr(0, 8);
  const fs::path root =
      variable(environment_, "HATMPI_WORKERS").value_or(libexec_folder().string());
  own_path_ = absolute_path(root) / (kind + "-" + installation) / file_name;
}

fs::path MpiPart::find() const {
  for (const auto& path : {own_path_, libexec_folder() / own_path_.filename()}) {
    if (fs::exists(path)) return path;
  }
  throw RunError("there is no {} in {}; run 'hatmpi build-worker'", own_path_.filename().string(),
                 libexec_folder().string());
}

bool MpiPart::is_built() const {
  return fs::exists(own_path_) &&
         fs::last_write_time(own_path_) >= fs::last_write_time(this_program());
}

fs::path MpiPart::build(const std::string& source_folder, const Strings& flags) const {
  std::error_code error;
  fs::create_directories(own_path_.parent_path(), error);
  if (error)
    throw RunError("cannot create {}; set HATMPI_WORKERS to a folder that all nodes see",
                   own_path_.parent_path().string());
  const fs::path sources = share_folder() / source_folder;
  std::string includes;
  for (const auto& source : std::set<fs::path>(fs::directory_iterator(sources), {})) {
    if (source.extension() == ".cpp")
      includes += fmt::format("#include \"{}\"\n", source.filename().string());
  }
  const TemporaryFolder scratch(own_path_.parent_path());
  const fs::path unit = scratch.path() / "all_sources.cpp";
  const fs::path built = scratch.path() / own_path_.filename();
  replace_file(unit, includes);
  Strings words{"mpicxx", "-std=c++17", "-O2", "-DOMPI_SKIP_MPICXX", "-I" + sources.string(),
                unit,     "-o",         built};
  append(words, flags);
  const Outcome outcome = run({words, environment_}, 1200);
  if (outcome.status != 0) throw RunError("mpicxx failed: {}", last_words(outcome.errors));
  fs::rename(built, own_path_);
  return own_path_;
}

}  // namespace hatmpi
