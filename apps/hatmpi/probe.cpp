#include <chrono>
#include <iostream>
#include <limits>
#include <thread>

#include "commands.hpp"
#include "flags.hpp"
#include "machine/machine_file.hpp"
#include "machine/survey.hpp"

namespace hatmpi {
namespace {

struct ProbeFlags {
  std::string out;
  std::string name;
  std::optional<int> nodes;
  LaunchFlags launch;
  SlurmRequest slurm;
  bool json = false;
  bool node_report = false;
};

Survey survey_live(const ProbeFlags& flags) {
  const Launcher launcher = flags.launch.launcher();
  if (flags.slurm.partition.empty()) {
    return survey_allocation(launcher, flags.nodes.value_or(launcher.allocation.nodes));
  }
  SlurmRequest request = flags.slurm;
  request.nodes = flags.nodes.value_or(1);
  if (request.time.empty()) request.time = "5";
  return survey_nodes(on_partition(request, node_report_command(), launcher.environment),
                      request.nodes, std::numeric_limits<double>::infinity());
}

Exit print_node_report() {
  for (const auto& line : node_report(probe_this_node(current_environment()))) {
    std::cout << line + '\n' << std::flush;
    // mpirun forwards whatever one read returns, and only whole reads stay unmixed.
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return Exit::done;
}

Exit run_probe(const ProbeFlags& flags) {
  if (flags.node_report) return print_node_report();
  unwind_on_signals();
  Survey survey = survey_live(flags);
  if (has_control_character(flags.name)) throw InputError("--name must be one line");
  if (!flags.name.empty()) survey.machine.name = survey.machine.site = flags.name;
  log_warnings(survey.warnings);
  log_warnings(survey.odd_nodes);
  const Document document = machine_document(survey.machine);
  if (!flags.out.empty()) replace_file(flags.out, to_yaml(document));
  print_result(flags.json, document, flags.out.empty() ? to_yaml(document) : "");
  return Exit::done;
}

}  // namespace

Action define_probe(CLI::App& command) {
  auto flags = std::make_shared<ProbeFlags>();
  command.add_option("--out", flags->out, "Write the machine file here, not to stdout")
      ->type_name("FILE");
  command.add_option("--name", flags->name, "What to call the machine");
  add_count(command, "--nodes", flags->nodes, 1, 1'000'000,
            "How many nodes to compare (default: the allocation)");
  flags->launch.add_to(command);
  add_slurm_flags(command, flags->slurm);
  add_json_flag(command, flags->json);
  command.add_flag("--node-report", flags->node_report)->group("");
  return [flags] { return run_probe(*flags); };
}

}  // namespace hatmpi
