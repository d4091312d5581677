#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "commands.hpp"
#include "flags.hpp"
#include "replay/trace_file.hpp"
#include "replay/trace_maker.hpp"
#include "replay/trace_summary.hpp"
#include "support/log.hpp"
#include "workload/profile_file.hpp"
#include "workload/recording.hpp"
#include "workload/summary.hpp"

namespace hatmpi {
namespace {

struct ProfileFlags {
  std::string out = "profile.yaml";
  std::optional<std::string> trace;
  TraceWindow window;
  Strings words;
  bool json = false;
};

// With --json, stdout is for the result alone.
class OutputToErrors {
 public:
  OutputToErrors() : saved_(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) {
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
  }
  ~OutputToErrors() {
    ::dup2(saved_, STDOUT_FILENO);
    ::close(saved_);
  }

 private:
  int saved_;
};

void require_writable(const char* flag, const std::string& file) {
  const fs::path folder = file.empty() ? "" : absolute_path(file).parent_path();
  if (fs::is_directory(file) || !fs::is_directory(folder) || ::access(folder.c_str(), W_OK) != 0)
    throw InputError("{} {} must name a file in a folder that you can write to", flag, file);
}

Recording record_as_asked(const ProfileFlags& flags) {
  Command command{flags.words, current_environment()};
  // Found out now, and not after a run of hours.
  if (!find_program(flags.words[0], command.environment)) {
    throw InputError("cannot run {}: no such program", cite(flags.words[0]));
  }
  require_writable("--out", flags.out);
  if (flags.trace) {
    require_writable("--trace", *flags.trace);
    if (fs::weakly_canonical(absolute_path(*flags.trace)) ==
        fs::weakly_canonical(absolute_path(flags.out)))
      throw InputError("--trace and --out must name different files");
    for (const auto& [name, value] : flags.window.variables()) command.environment[name] = value;
  }
  std::optional<OutputToErrors> redirect;
  if (flags.json) redirect.emplace();
  return record_application(command, absolute_path(flags.out).parent_path());
}

void write_and_print(const ProfileFlags& flags, Recording& recording) {
  const Profile& profile = recording.profile.value();
  Document document = profile_document(profile);
  replace_file(flags.out, to_yaml(document));
  std::string text = profile_text(profile);
  if (flags.trace) {
    const CallTrace trace = make_trace(std::move(recording.record), profile);
    replace_file(*flags.trace, trace_text(trace));
    if (flags.window.from > 0 && trace.start == 0)
      log_warning("the run ended before --trace-from, so the trace is of its beginning");
    document["trace"] = trace_summary_document(trace);
    text += "\n" + trace_summary(trace);
    if (!trace.replaceable().empty())
      text += fmt::format("'hatmpi replay {}' measures what the hand-written collectives cost.\n",
                          shell_quote(*flags.trace));
  }
  print_result(flags.json, document, text);
}

Exit run_profile(const ProfileFlags& flags) {
  // The launcher gets a terminal's Ctrl-C too, and we outlive it to clean up.
  std::signal(SIGINT, [](int) {});
  Recording recording = record_as_asked(flags);
  if (recording.profile) write_and_print(flags, recording);
  if (recording.status != 0) {
    throw RunError("{} exited with status {}{}", flags.words[0], recording.status,
                   recording.profile ? "" : " before MPI_Finalize, so there is no profile");
  }
  if (!recording.profile) {
    throw RunError(
        "nothing was recorded; the program must link Open MPI dynamically and call MPI_Finalize, "
        "and rank 0 must see the folder of {}",
        flags.out);
  }
  return Exit::done;
}

}  // namespace

Action define_profile(CLI::App& command) {
  auto flags = std::make_shared<ProfileFlags>();
  command.add_option("--out", flags->out, "Where to write the profile (default: profile.yaml)")
      ->type_name("FILE");
  auto* trace = command.add_option("--trace", flags->trace, "Also record a trace for replays")
                    ->type_name("FILE");
  const auto between = [](double least, double most) {
    return [=](const std::string& text) {
      const auto seconds = parse_seconds(text);
      return seconds >= least && seconds <= most ? seconds : std::nullopt;
    };
  };
  add_parsed(command, "--trace-for", flags->window.seconds, between(0.001, 3600),
             "a duration of at most an hour, such as 20s", "The length of its window (default: 5s)")
      ->type_name("TIME")
      ->needs(trace);
  add_parsed(command, "--trace-from", flags->window.from, between(0, 1e8),
             "a duration such as 90s, 10m or 1h30m",
             "When the window starts, after MPI_Init (default: late in the run)")
      ->type_name("TIME")
      ->needs(trace);
  add_json_flag(command, flags->json);
  command.footer("After --, give the mpirun or srun command, or a script, to profile.");
  command.allow_extras();
  return [flags, &command] {
    flags->words = trailing_command();
    if (flags->words.empty() || !command.remaining().empty()) {
      throw InputError(
          "expected: hatmpi profile [--out FILE] [--trace FILE] [--json] -- mpirun ...");
    }
    return run_profile(*flags);
  };
}

}  // namespace hatmpi
