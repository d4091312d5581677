#include "program_flags.hpp"

#include "request_words.hpp"

namespace hatmpi {

void ProgramFlags::add_to(CLI::App& command) {
  auto* option =
      stored(command.add_option(
                 "--metric", metric,
                 "Compare the program's runs by the number that this finds in its output"))
          ->type_name("REGEX");
  stored(add_parsed(command, "--metric-is", metric_kind, from_name<MetricKind>, "time or rate",
                    "What that number is (default: what the words beside it say)"))
      ->type_name("time|rate")
      ->needs(option);
}

std::optional<Program> ProgramFlags::program() const {
  if (words.empty() && metric) throw InputError("--metric needs a program after --");
  if (words.empty()) return std::nullopt;
  return Program{words, metric ? std::optional(Metric(*metric, metric_kind)) : std::nullopt};
}

}  // namespace hatmpi
