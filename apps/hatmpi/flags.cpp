#include "flags.hpp"

#include <iostream>

#include "launch/installation.hpp"
#include "launch/loaded_bundle.hpp"
#include "model/model_file.hpp"
#include "support/log.hpp"
#include "support/terminal.hpp"

namespace hatmpi {

CLI::Option* add_collectives_flag(CLI::App& command, std::vector<Collective>& collectives,
                                  const std::string& help, std::vector<Traffic>* nonblocking) {
  const auto parse = [nonblocking](const std::string& text) {
    Strings names = split(lower(text), ", ");
    if (names.empty()) return std::optional<std::vector<Collective>>();
    for (const auto& name : names_of<Traffic>()) {
      const Traffic traffic = from_name<Traffic>(name).value();
      if (nonblocking != nullptr && is_nonblocking_collective(traffic) &&
          (std::erase(names, name) > 0 || names == Strings{"all"}))
        nonblocking->push_back(traffic);
    }
    return std::optional(parse_tunable_collectives(names));
  };
  return add_parsed(command, "--collectives", collectives, parse,
                    "names separated by commas, or 'all'", help)
      ->type_name("A,B");
}

Model load_named_model(const std::string& name) {
  return load_model(name.empty() || name == "bundled" ? share_folder() / "model" : fs::path(name));
}

Strings trailing_command() {
  const Strings words = command_line();
  const auto separator = std::find(words.begin(), words.end(), "--");
  return {separator == words.end() ? separator : separator + 1, words.end()};
}

void add_level_flag(CLI::App& command, std::optional<Level>& level, const std::string& help) {
  add_parsed(command, "--level", level, from_name<Level>, "safe or fast",
             help + " (default: the one that loads by default)")
      ->type_name("safe|fast");
}

void add_json_flag(CLI::App& command, bool& json) {
  command.add_flag("--json", json, "Print the result as JSON");
}

void print_result(bool json, const Document& document, const std::string& text) {
  std::cout << (json ? to_json(document) : wrapped(text, terminal_width()));
}

void LaunchFlags::add_to(CLI::App& command) {
  command
      .add_option_function<std::string>(
          "--hostfile", [this](const std::string& path) { hostfile = path; },
          "Nodes to use; by default the Slurm, PBS or LSF allocation")
      ->type_name("FILE");
  add_one_of(command, "--launcher", program, "What starts MPI jobs (default: mpirun)");
  command.add_option("--launcher-args", extra_arguments,
                     "More arguments for the launcher, separated by spaces");
}

Launcher LaunchFlags::launcher() const {
  const Environment environment = without_bundle(current_environment());
  const Allocation allocation = find_allocation(environment, hostfile);
  if (program == LaunchProgram::srun && !allocation.slurm_job) {
    throw InputError("--launcher srun needs a Slurm allocation; use --submit to get one");
  }
  return {program, allocation, split(extra_arguments), environment};
}

void add_slurm_flags(CLI::App& command, SlurmRequest& request) {
  command.add_option("--partition", request.partition, "Slurm partition");
  command.add_option("--account", request.account, "Slurm account");
  command.add_option("--time", request.time, "Slurm time limit, such as 30 or 1:00:00");
  for (const std::string flag :
       {"--exclude", "--nodelist", "--reservation", "--constraint", "--qos"}) {
    command.add_option_function<std::string>(
        flag,
        [&request, flag](const std::string& value) {
          request.options.push_back(flag + "=" + value);
        },
        "Slurm's option of that name");
  }
  command.add_option_function<std::string>(
      "--sbatch-args",
      [&request](const std::string& text) { append(request.options, quoted_words(text)); },
      "Any other options for sbatch, separated by spaces; quotes keep a value together");
}

}  // namespace hatmpi
