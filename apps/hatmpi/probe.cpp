#include <chrono>
#include <iostream>
#include <limits>
#include <thread>

#include "commands.hpp"
#include "flags.hpp"
#include "machine/facts.hpp"
#include "machine/machine_file.hpp"
#include "probe/dumps/saved.hpp"
#include "probe/llm/llm.hpp"
#include "probe/survey.hpp"

namespace hatmpi {
namespace {

struct ProbeFlags {
  std::string out;
  std::string name;
  Strings from;
  LlmEndpoint llm;
  std::optional<int> nodes;
  LaunchFlags launch;
  SlurmRequest slurm;
  bool json = false;
  bool node_report = false;
};

Survey survey_saved(const ProbeFlags& flags) {
  SavedMachine saved = read_saved_machine(flags.from);
  constexpr const char* advice =
      "no hwloc XML, sysfs tree, or output of lscpu, ibv_devinfo, ibstat, ibstatus, ucx_info or "
      "ompi_info found; --llm URL reads other text";
  log_warnings(saved.warnings);
  log_warnings(saved.odd_nodes);
  if (!flags.llm.url.empty()) {
    LlmEndpoint endpoint = flags.llm;
    const Environment environment = current_environment();
    endpoint.key = variable(environment, "HATMPI_LLM_API_KEY")
                       .value_or(variable(environment, "OPENAI_API_KEY").value_or(""));
    log_warnings(fill_from_llm(endpoint, saved.notes, saved.machine));
  } else if (!has_facts(saved.machine)) {
    throw InputError("{}: {}", join(flags.from, ", "), advice);
  } else {
    for (const auto& file : saved.unrecognised) log_warnings({file + ": " + advice});
  }
  Survey survey{{saved.machine}};
  survey.findings = findings_on(saved.machine);
  return survey;
}

Survey survey_live(const ProbeFlags& flags) {
  unwind_on_signals();
  const Launcher launcher = flags.launch.launcher();
  if (flags.slurm.partition.empty() && flags.slurm.options.empty()) {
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
  if (has_control_character(flags.name)) throw InputError("--name must be one line");
  Survey survey = flags.from.empty() ? survey_live(flags) : survey_saved(flags);
  if (!flags.name.empty()) survey.machine.name = survey.machine.site = flags.name;
  log_warnings(survey.warnings);
  log_warnings(sentences_of(survey.findings));
  const Document document = machine_document(survey.machine);
  if (!flags.out.empty()) replace_file(flags.out, to_yaml(document));
  // A machine file must keep its lines.
  if (flags.json || flags.out.empty())
    std::cout << (flags.json ? to_json(document) : to_yaml(document));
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
  auto* from =
      command.add_option("--from", flags->from, "Read saved tool output, not this machine")
          ->type_name("FILE_OR_DIR")
          ->excludes("--partition", "--nodes", "--hostfile");
  auto* llm = command
                  .add_option("--llm", flags->llm.url,
                              "Send what no parser reads to this OpenAI-compatible endpoint; "
                              "its key comes from HATMPI_LLM_API_KEY")
                  ->type_name("URL")
                  ->needs(from);
  command.add_option("--llm-model", flags->llm.model, "The model to ask for")
      ->type_name("NAME")
      ->needs(llm);
  const auto parse_timeout = [](const std::string& text) {
    const auto seconds = parse_seconds(text);
    return seconds >= 0.001 && seconds <= 86400.0 ? seconds : std::nullopt;
  };
  add_parsed(command, "--llm-timeout", flags->llm.timeout_seconds, parse_timeout,
             "a time such as 90s or 5m", "How long to wait for a reply (default: 2m)")
      ->type_name("TIME")
      ->needs(llm);
  add_json_flag(command, flags->json);
  command.add_flag("--node-report", flags->node_report)->group("");
  return [flags] { return run_probe(*flags); };
}

}  // namespace hatmpi
