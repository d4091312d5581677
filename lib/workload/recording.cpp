#include "workload/recording.hpp"

#include <cmath>
#include <fstream>

#include "launch/installation.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "workload/call_sites.hpp"
#include "workload/own_stack.hpp"
#include "workload/patterns.hpp"
#include "workload/preload_library.hpp"
#include "workload/summary.hpp"

namespace hatmpi {
namespace {

// Loads the preload library into every rank, and tells rank 0 where to write.
Environment with_tracing(Environment environment, const fs::path& folder) {
  const std::string library = find_preload_library(environment);
  const std::string agent = libexec_folder() / "hatmpi-trace-exec";
  for (const auto& path : {library, agent}) {
    if (path.find_first_of(" :") == std::string::npos) continue;
    throw RunError(
        "cannot hand {} to the ranks; install hatmpi where the path has no space or colon", path);
  }
  const auto add = [&](const std::string& name, char separator, const std::string& value) {
    const auto earlier = variable(environment, name);
    environment[name] = earlier ? *earlier + separator + value : value;
  };
  environment["OMPI_HATMPI_TRACE_FOLDER"] = absolute_path(folder);
  environment["OMPI_HATMPI_TRACE_LIBRARY"] = library;
  // For srun, which passes on the whole environment.
  add("LD_PRELOAD", ':', library);
  // For mpirun, in Open MPI 4 and 5.
  for (const char* name : {"OMPI_MCA_orte_fork_agent", "PRTE_MCA_odls_base_exec_agent"}) {
    add(name, ' ', agent);
  }
  return environment;
}

}  // namespace

Environment TraceWindow::variables() const {
  const auto milliseconds = [](double time) {
    return fmt::format("{:.0f}", std::ceil(time * 1e3));
  };
  return {{"OMPI_HATMPI_TRACE_WINDOW_MS", milliseconds(seconds)},
          {"OMPI_HATMPI_TRACE_FROM_MS", from ? milliseconds(*from) : "-1"}};
}

Recording record_application(const Command& command, const fs::path& scratch,
                             const std::function<int(const Command&)>& run_it) {
  const TemporaryFolder folder(scratch);
  Recording recording{
      run_it({command.words, with_tracing(command.environment, folder.path()), command.files})};
  std::optional<JobRecord> longest;
  int jobs = 0;
  for (const auto& entry : fs::directory_iterator(folder.path())) {
    std::ifstream stream(entry.path());
    JobRecord trace = read_job_record(stream);
    ++jobs;
    if (!longest || trace.ranks[0].wall_seconds > longest->ranks[0].wall_seconds) {
      longest = std::move(trace);
    }
  }
  if (!longest) return recording;
  if (jobs > 1) {
    log_warning(fmt::format("the command ran {} MPI jobs; the profile is of the longest", jobs));
  }
  recording.profile = summarise(*longest);
  recording.profile->command = command.words;
  recording.profile->assumptions[Assumption::own_stack] =
      loads_stack(*longest, stack_on_path(command.environment));
  recording.profile->findings =
      find_patterns(*longest, describe_call_sites(longest->code, command.environment));
  recording.record = std::move(*longest);
  return recording;
}

}  // namespace hatmpi
