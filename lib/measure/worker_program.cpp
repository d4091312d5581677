#include "measure/worker_program.hpp"

#include <set>

#include "machine/ucx_of_openmpi.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

constexpr const char* worker_name = "hatmpi-worker";

// One Open MPI version is often installed several times, once per compiler.
fs::path worker_for_stack(const Machine& machine, const Environment& environment) {
  const fs::path ompi_info = find_program("ompi_info", environment).value_or("");
  const std::string installation = sha256(fs::weakly_canonical(ompi_info).string()).substr(0, 8);
  const fs::path root = variable(environment, "HATMPI_WORKERS").value_or(libexec_folder().string());
  return absolute_path(root) /
         fmt::format("openmpi-{}-{}", machine.stack.openmpi.value_or("unknown"), installation) /
         worker_name;
}

}  // namespace

fs::path share_folder() { return this_program().parent_path().parent_path() / "share/hatmpi"; }
fs::path libexec_folder() { return this_program().parent_path().parent_path() / "libexec/hatmpi"; }

fs::path find_worker(const Machine& machine, const Environment& environment) {
  for (const auto& path :
       {worker_for_stack(machine, environment), libexec_folder() / worker_name}) {
    if (fs::exists(path)) return path;
  }
  throw RunError("there is no {} in {}; run 'hatmpi build-worker'", worker_name,
                 libexec_folder().string());
}

fs::path build_worker(const Machine& machine, const Environment& environment) {
  const auto ucx_info = find_ucx_of_openmpi(environment).ucx_info;
  if (!machine.stack.openmpi || !ucx_info)
    throw InputError(
        "load the Open MPI module first: ompi_info must be on the PATH, and its UCX must have a "
        "ucx_info");
  fs::path worker = worker_for_stack(machine, environment);
  std::error_code error;
  fs::create_directories(worker.parent_path(), error);
  if (error)
    throw RunError("cannot create {}; set HATMPI_WORKERS to a folder that all nodes see",
                   worker.parent_path().string());
  const TemporaryFolder scratch(worker.parent_path());
  std::string unit;
  for (const auto& source :
       std::set<fs::path>(fs::directory_iterator(share_folder() / "worker"), {})) {
    if (source.extension() == ".cpp")
      unit += fmt::format("#include \"{}\"\n", source.filename().string());
  }
  replace_file(scratch.path() / "worker.cpp", unit);
  Strings words{"mpicxx",
                "-std=c++17",
                "-O2",
                "-DOMPI_SKIP_MPICXX",
                "-rdynamic",
                "-I" + (share_folder() / "worker").string(),
                (scratch.path() / "worker.cpp").string(),
                "-o",
                (scratch.path() / worker_name).string()};
  if (const fs::path ucx = fs::canonical(*ucx_info).parent_path().parent_path(); ucx != "/usr") {
    const std::string libraries =
        (ucx / (fs::exists(ucx / "lib64/libucp.so") ? "lib64" : "lib")).string();
    append(words, {"-I" + (ucx / "include").string(), "-L" + libraries, "-Xlinker", "-rpath",
                   "-Xlinker", libraries});
  }
  append(words, {"-lucp", "-lucs", "-ldl"});
  const Outcome outcome = run({words, environment}, 1200);
  if (outcome.status != 0) throw RunError("mpicxx failed: {}", last_words(outcome.errors));
  fs::rename(scratch.path() / worker_name, worker);
  return worker;
}

}  // namespace hatmpi
