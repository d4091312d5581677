#include "measure/worker_program.hpp"

#include "launch/installation.hpp"
#include "launch/ucx_of_openmpi.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

MpiPart worker_part(const Machine& machine, const Environment& environment) {
  return {"openmpi-" + machine.stack.openmpi.value_or("unknown"), "hatmpi-worker", environment};
}

bool has_only_static_libmpi(const Environment& environment) {
  for (const fs::path folder :
       split(run({{"mpicxx", "--showme:libdirs"}, environment}, 120).output)) {
    if (fs::exists(folder / "libmpi.so")) return false;
    if (fs::exists(folder / "libmpi.a")) return true;
  }
  return false;
}

}  // namespace

fs::path find_worker(const Machine& machine, const Environment& environment) {
  return worker_part(machine, environment).find();
}

bool has_own_worker(const Machine& machine, const Environment& environment) {
  return worker_part(machine, environment).is_built();
}

fs::path build_worker(const Machine& machine, const Environment& environment) {
  const auto ucx_info = find_ucx_of_openmpi(environment).ucx_info;
  if (!machine.stack.openmpi || !ucx_info)
    throw InputError(
        "load the Open MPI module first: ompi_info must be on the PATH, and its UCX must have a "
        "ucx_info");
  Strings flags{"-rdynamic"};
  if (const fs::path ucx = fs::canonical(*ucx_info).parent_path().parent_path(); ucx != "/usr") {
    const std::string libraries =
        (ucx / (fs::exists(ucx / "lib64/libucp.so") ? "lib64" : "lib")).string();
    append(flags, {"-I" + (ucx / "include").string(), "-L" + libraries, "-Xlinker", "-rpath",
                   "-Xlinker", libraries});
  }
  if (has_only_static_libmpi(environment)) flags.emplace_back("-DHATMPI_STATIC_LIBMPI");
  append(flags, {"-lucp", "-lucs", "-ldl"});
  return worker_part(machine, environment).build("worker", flags);
}

}  // namespace hatmpi
