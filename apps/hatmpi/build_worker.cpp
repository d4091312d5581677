#include "commands.hpp"
#include "flags.hpp"
#include "machine/probe.hpp"
#include "measure/worker_program.hpp"

namespace hatmpi {

Action define_build_worker(CLI::App& command) {
  auto json = std::make_shared<bool>(false);
  add_json_flag(command, *json);
  return [json] {
    const Environment environment = current_environment();
    const Machine machine = probe_this_node(environment).machine;
    const std::string worker = build_worker(machine, environment).string();
    print_result(*json, {{"worker", worker}},
                 fmt::format("Built {} for Open MPI {}\n", worker, *machine.stack.openmpi));
    return Exit::done;
  };
}

}  // namespace hatmpi
