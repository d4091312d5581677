#include "workload/preload_library.hpp"

#include <set>

#include "measure/worker_program.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

constexpr const char* preload_name = "libhatmpi-trace.so";

fs::path preload_for_stack(const Environment& environment) {
  const fs::path ompi_info = find_program("ompi_info", environment).value_or("");
  const std::string installation = sha256(fs::weakly_canonical(ompi_info).string()).substr(0, 8);
  const fs::path root = variable(environment, "HATMPI_WORKERS").value_or(libexec_folder().string());
  return absolute_path(root) / ("trace-" + installation) / preload_name;
}

}  // namespace

fs::path find_preload_library(const Environment& environment) {
  for (const auto& path : {preload_for_stack(environment), libexec_folder() / preload_name}) {
    if (fs::exists(path)) return path;
  }
  throw RunError("there is no {} in {}; run 'hatmpi build-worker'", preload_name,
                 libexec_folder().string());
}

fs::path build_preload_library(const Environment& environment) {
  fs::path library = preload_for_stack(environment);
  fs::create_directories(library.parent_path());
  const TemporaryFolder scratch(library.parent_path());
  const fs::path sources = share_folder() / "trace";
  std::string unit;
  for (const auto& source : std::set<fs::path>(fs::directory_iterator(sources), {})) {
    if (source.extension() == ".cpp")
      unit += fmt::format("#include \"{}\"\n", source.filename().string());
  }
  replace_file(scratch.path() / "trace.cpp", unit);
  const Strings words{"mpicxx",
                      "-std=c++17",
                      "-O2",
                      "-DOMPI_SKIP_MPICXX",
                      "-shared",
                      "-fPIC",
                      "-fvisibility=hidden",
                      "-I" + sources.string(),
                      scratch.path() / "trace.cpp",
                      "-o",
                      scratch.path() / preload_name,
                      "-ldl"};
  const Outcome outcome = run({words, environment}, 1200);
  if (outcome.status != 0) throw RunError("mpicxx failed: {}", last_words(outcome.errors));
  fs::rename(scratch.path() / preload_name, library);
  return library;
}

}  // namespace hatmpi
