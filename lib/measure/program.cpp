#include "measure/program.hpp"

#include "policy/policy.hpp"

namespace hatmpi {

bool Program::names_a_launcher() const {
  return std::any_of(words.begin(), words.end(), [](const std::string& word) {
    const std::string name = fs::path(word).filename().string();
    return name.starts_with("mpirun") || name.starts_with("mpiexec") || name == "srun";
  });
}

Command ProgramRunner::command_under(const Arm& arm) const {
  const Environment variables = variables_of(arm, site_.machine);
  Command command = site_.launcher.command(size_, program_.words, variables);
  if (program_.names_a_launcher()) {
    command.words = program_.words;
    for (const auto& [name, value] : variables) command.environment[name] = value;
  }
  // Loading stays out of the comparison: the shell says when it is done, and waits for the clock.
  const std::string script =
      R"([ -z "$0" ] || [ -n "${HATMPI_BUNDLE-}" ] || exit 3; echo; read -r _; exec "$@" </dev/null)";
  command.words.insert(command.words.begin(),
                       {"/bin/sh", "-c", script + (program_.metric ? "" : " >/dev/null"),
                        arm.bundle.script.string()});
  return arm.bundle.before(command);
}

double ProgramRunner::cost_of(const Command& command, const Arm& arm) {
  Child child(command);
  if (!child.read_line(site_.deadline) && child.output_ended()) {
    child.finish(site_.deadline);
    throw RunError("the bundle did not load: {}", last_words(child.errors()));
  }
  ++runs_;
  const double start = site_.now();
  const double patience =
      arm.is_baseline ? no_deadline
                      : policy::slowdown_of_a_hang * baseline_seconds_ + policy::seconds_of_a_hang;
  const double deadline = std::min(site_.deadline, start + patience);
  std::optional<double> cost;
  const auto read_figure = [&](const std::string& line) {
    if (const auto found = program_.metric ? program_.metric->cost_in(line) : std::nullopt)
      cost = found;
  };
  child.write_line("");
  while (const Text line = child.read_line(deadline)) read_figure(*line);
  const int status = child.finish(deadline);
  const double seconds = site_.now() - start;
  if (site_.seconds_left() <= 0) throw OutOfTime();
  const char* setting = arm.is_baseline ? "without the bundle" : "with the bundle";
  if (seconds >= patience)
    throw JobFailure(fmt::format("the application hung {}, and was stopped after {}", setting,
                                 format_seconds(seconds)),
                     true);
  if (status != 0) {
    throw JobFailure(fmt::format("the application exited with {} {}: {}", status, setting,
                                 last_words(child.errors())),
                     false);
  }
  if (arm.is_baseline) baseline_seconds_ = std::max(baseline_seconds_, seconds);
  if (!program_.metric) return seconds;
  read_figure(child.unread_output());
  for (const auto& line : cost ? Strings{} : lines_of(child.errors())) read_figure(line);
  if (!cost)
    throw JobFailure(
        fmt::format("the application printed no positive number for --metric {}", setting), false);
  return *cost;
}

}  // namespace hatmpi
