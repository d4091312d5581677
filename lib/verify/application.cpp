#include "verify/application.hpp"

#include <cmath>

#include "support/log.hpp"

namespace hatmpi {
namespace {

double seconds_to_run(Command command, const BundleLoading& bundle, double deadline) {
  const fs::path& env_script = bundle.script;
  for (const auto& [name, value] : bundle.variables) command.environment[name] = value;
  // The script's own time stays out of the comparison: it runs first, and the clock starts after
  // it.
  const std::string load =
      env_script.empty() ? "" : R"(. "$0"; [ -n "${HATMPI_BUNDLE-}" ] || exit 3; )";
  command.words.insert(
      command.words.begin(),
      {"/bin/sh", "-c", load + R"(echo; exec "$@" >/dev/null)", env_script.string()});
  Child child(command);
  if (!child.read_line(deadline) && child.output_ended()) {
    child.finish(deadline);
    throw RunError("the bundle did not load: {}", last_words(child.errors()));
  }
  const double start = now_seconds();
  const int status = child.finish(deadline);
  if (now_seconds() >= deadline) throw OutOfTime();
  if (status != 0) {
    throw RunError("the application exited with {} {} the bundle: {}", status,
                   env_script.empty() ? "without" : "with", last_words(child.errors()));
  }
  return now_seconds() - start;
}

}  // namespace

Command application_command(const Site& site, const Layout& layout, const Strings& words) {
  const bool launches_itself = std::any_of(words.begin(), words.end(), [](const std::string& word) {
    const std::string name = fs::path(word).filename().string();
    return name.starts_with("mpirun") || name.starts_with("mpiexec") || name == "srun";
  });
  Command command = site.launcher.command(site.job(layout.nodes, layout.densest()), words);
  if (launches_itself) command.words = words;
  return command;
}

Comparison compare_application(const Command& command, const BundleLoading& bundle, int pairs,
                               double deadline) {
  double seconds = seconds_to_run(command, {}, deadline);
  std::vector<Sample> samples;
  for (int launch = 0; launch < 2 * pairs && now_seconds() + 1.2 * seconds < deadline; ++launch) {
    const bool with_bundle = launch_has_bundle(launch);
    seconds = seconds_to_run(command, with_bundle ? bundle : BundleLoading{}, deadline);
    log_info(fmt::format("run {} of {}, {} the bundle: {:.3f} s", launch + 1, 2 * pairs,
                         with_bundle ? "with" : "without", seconds));
    samples.push_back({with_bundle, std::log(seconds)});
  }
  if (samples.size() < 4) throw OutOfTime();
  return Comparison(samples);
}

}  // namespace hatmpi
