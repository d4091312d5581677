#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "commands.hpp"
#include "flags.hpp"
#include "workload/profile_file.hpp"
#include "workload/recording.hpp"
#include "workload/summary.hpp"

namespace hatmpi {
namespace {

struct ProfileFlags {
  std::string out = "profile.yaml";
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

Recording record_as_asked(const ProfileFlags& flags) {
  const Command command{flags.words, current_environment()};
  // Found out now, and not after a run of hours.
  if (!find_program(flags.words[0], command.environment)) {
    throw InputError("cannot run {}: no such program", cite(flags.words[0]));
  }
  const fs::path folder = absolute_path(flags.out).parent_path();
  if (fs::is_directory(flags.out) || !fs::is_directory(folder) ||
      ::access(folder.c_str(), W_OK) != 0) {
    throw InputError("--out {} must name a file in a folder that you can write to", flags.out);
  }
  std::optional<OutputToErrors> redirect;
  if (flags.json) redirect.emplace();
  return record_application(command, folder);
}

Exit run_profile(const ProfileFlags& flags) {
  // The launcher gets a terminal's Ctrl-C too, and we outlive it to clean up.
  std::signal(SIGINT, [](int) {});
  const Recording recording = record_as_asked(flags);
  if (recording.profile) {
    const Document document = profile_document(*recording.profile);
    replace_file(flags.out, to_yaml(document));
    print_result(flags.json, document, profile_text(*recording.profile));
  }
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
  add_json_flag(command, flags->json);
  command.footer("After --, give the mpirun or srun command, or a script, to profile.");
  command.allow_extras();
  return [flags, &command] {
    flags->words = trailing_command();
    if (flags->words.empty() || !command.remaining().empty()) {
      throw InputError("expected: hatmpi profile [--out FILE] [--json] -- mpirun ...");
    }
    return run_profile(*flags);
  };
}

}  // namespace hatmpi
