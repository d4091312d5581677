#include <csignal>
#include <iostream>

#include "commands.hpp"
#include "help.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace hatmpi {
namespace {

struct Subcommand {
  const char* name;
  const char* purpose;
  Action (*define)(CLI::App&);
};

const std::initializer_list<Subcommand> subcommands{
    {"probe", "Describe a machine's hardware and MPI stack", define_probe},
    {"health", "Find misconfigurations, slow nodes and slow links", define_health},
    {"bench", "Measure thresholds and collective algorithms", define_bench},
    {"train", "Learn a model from datasets", define_train},
    {"emit", "Write a bundle from measurements, predictions or both", define_emit},
    {"tune", "Probe, measure, verify and write a bundle", define_tune},
    {"verify", "Prove that a bundle is in force and gains", define_verify},
    {"profile", "Record where an application spends its time in MPI", define_profile},
    {"replay", "Make the calls of a recorded trace again, and time them", define_replay},
    {"install", "Publish bundles, try them on some jobs, or take them back", define_install},
    {"status", "Show what is in force in this shell, and why", define_status},
    {"impact", "Compare real jobs with and without a new generation", define_impact},
    {"check", "Find a stale bundle, a slower machine or a bad rules file", define_check},
    {"explain", "Show what a bundle does with one call, and why", define_explain},
    {"report", "Write a bundle, a dataset or a site as one HTML page", define_report},
    {"build-worker", "Compile the MPI parts for the loaded MPI module", define_build_worker},
    {"evaluate", "Score predictions on sites that the model has not seen", define_evaluate},
    {"import", "Turn OSU, IMB and ompi-collectives-tuning logs into a dataset", define_import},
    {"export", "Pack a dataset for sharing, without host, user or site names", define_export},
};

void reject_unknown_subcommand(const std::string& word) {
  Strings names;
  for (const auto& subcommand : subcommands) names.emplace_back(subcommand.name);
  if (word.starts_with('-') || contains(names, word)) return;
  throw InputError("unknown command {}; {}", cite(word), suggest(word, names));
}

Exit dispatch(int argc, char** argv) {
  CLI::App app("Tunes UCX and Open MPI for a cluster.", "hatmpi");
  app.set_version_flag("--version", "hatmpi " HATMPI_VERSION);
  app.require_subcommand(1);
  // stored() marks those that are.
  app.option_defaults()->configurable(false);
  std::map<std::string, Action> actions;
  for (const auto& subcommand : subcommands) {
    CLI::App& command = *app.add_subcommand(subcommand.name, subcommand.purpose);
    actions[subcommand.name] = subcommand.define(command);
    command.add_flag_callback(
        "-q,--quiet", [] { set_verbosity(Verbosity::warnings); }, "Print no progress");
    command.add_flag_callback(
        "-v,--verbose", [] { set_verbosity(Verbosity::debug); }, "Print every command that is run");
    group_flags(command);
  }
  if (argc > 1) reject_unknown_subcommand(argv[1]);
  const bool runs_a_command = argc > 1 && contains(Strings{"profile", "tune", "verify"}, argv[1]);
  char** end = runs_a_command ? std::find(argv, argv + argc, std::string_view("--")) : argv + argc;
  try {
    app.parse(static_cast<int>(end - argv), argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    for (const auto* command : app.get_subcommands())
      std::cout << examples_for(command->get_name());
    return Exit::done;
  } catch (const CLI::ParseError& error) {
    throw InputError("{} (see --help)", error.what());
  }
  const Exit status = actions.at(app.get_subcommands().at(0)->get_name())();
  if (!std::cout.flush()) throw RunError("cannot write to standard output");
  return status;
}

}  // namespace
}  // namespace hatmpi

int main(int argc, char** argv) {
  using hatmpi::Exit;
  // A file size limit then fails the write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return static_cast<int>(hatmpi::dispatch(argc, argv));
  } catch (const hatmpi::InputError& error) {
    hatmpi::log_error(error.what());
    return static_cast<int>(Exit::bad_input);
  } catch (const std::exception& error) {
    hatmpi::log_error(error.what());
    return static_cast<int>(Exit::failed);
  }
}
