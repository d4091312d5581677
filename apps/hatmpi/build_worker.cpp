#include "commands.hpp"
#include "flags.hpp"
#include "measure/worker_program.hpp"
#include "probe/probe.hpp"
#include "workload/preload_library.hpp"

namespace hatmpi {

Action define_build_worker(CLI::App& command) {
  auto json = std::make_shared<bool>(false);
  add_json_flag(command, *json);
  return [json] {
    const Environment environment = current_environment();
    const Machine machine = probe_this_node(environment).machine;
    const std::string worker = build_worker(machine, environment).string();
    const std::string library = build_preload_library(environment).string();
    print_result(
        *json, {{"worker", worker}, {"preload_library", library}},
        fmt::format("Built {} and {} for Open MPI {}\n", worker, library, *machine.stack.openmpi));
    return Exit::done;
  };
}

}  // namespace hatmpi
