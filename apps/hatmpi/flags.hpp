#pragma once

#include <CLI/CLI.hpp>

#include "launch/launcher.hpp"
#include "launch/slurm.hpp"
#include "model/model.hpp"
#include "openmpi/assumptions.hpp"
#include "support/document.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/names.hpp"

// Kinds and groups of flags that several subcommands share.
namespace hatmpi {

template <typename Target, typename Parse>
CLI::Option* add_parsed(CLI::App& command, const std::string& flag, Target& target, Parse parse,
                        const std::string& expected, const std::string& help) {
  return command.add_option_function<std::string>(
      flag,
      [&target, flag, parse, expected](const std::string& text) {
        const auto value = parse(text);
        if (!value) throw InputError("{} is {}; expected {}", flag, cite(text), expected);
        target = *value;
      },
      help);
}

template <typename Target>
CLI::Option* add_size(CLI::App& command, const std::string& flag, Target& target,
                      const std::string& help) {
  return add_parsed(command, flag, target, parse_bytes, "a size such as 4096 or 64K", help)
      ->type_name("SIZE");
}

template <Spelled Enum>
CLI::Option* add_one_of(CLI::App& command, const std::string& flag, Enum& target,
                        const std::string& help) {
  return add_parsed(command, flag, target, from_name<Enum>,
                    "one of: " + join(names_of<Enum>(), ", "), help)
      ->type_name(join(names_of<Enum>(), "|"));
}

// Decimal only, where CLI11 would read 010 as eight.
template <typename Target>
CLI::Option* add_count(CLI::App& command, const std::string& flag, Target& target, int min, int max,
                       const std::string& help) {
  const auto parse = [min, max](const std::string& text) {
    const auto value = parse_integer(text);
    return value >= min && value <= max ? std::optional(static_cast<int>(*value)) : std::nullopt;
  };
  return add_parsed(command, flag, target, parse,
                    fmt::format("a whole number from {} to {}", min, max), help)
      ->type_name("N");
}

CLI::Option* add_collectives_flag(CLI::App& command, std::vector<Collective>& collectives,
                                  const std::string& help,
                                  std::vector<Traffic>* nonblocking = nullptr);
// A model folder; the bundled model when the name is empty or "bundled".
Model load_named_model(const std::string& name);

// The words after "--", untouched. CLI11 never sees them: it would split one such as [a,b].
Strings trailing_command();

// For a command that works on one level of a bundle.
void add_level_flag(CLI::App& command, std::optional<Level>& level, const std::string& help);
void add_json_flag(CLI::App& command, bool& json);
// The document as JSON, or the text.
void print_result(bool json, const Document& document, const std::string& text);

struct LaunchFlags {
  std::optional<fs::path> hostfile;
  LaunchProgram program = LaunchProgram::mpirun;
  std::string extra_arguments;

  void add_to(CLI::App& command);
  // Its environment is ours with any loaded bundle removed.
  Launcher launcher() const;
};

void add_slurm_flags(CLI::App& command, SlurmRequest& request);

}  // namespace hatmpi
