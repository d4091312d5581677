#include "commands.hpp"
#include "flags.hpp"
#include "impact/impact_text.hpp"
#include "workflow/install.hpp"

namespace hatmpi {
namespace {

struct ImpactFlags {
  std::string prefix;
  std::string from;
  bool json = false;
};

std::time_t start_of(const std::vector<Exposure>& exposures) {
  std::time_t start = exposures.at(0).periods[0].from;
  for (const Exposure& exposure : exposures) start = std::min(start, exposure.periods[0].from);
  return start;
}

std::vector<AccountedJob> jobs_from_slurm(const std::vector<Exposure>& exposures) {
  Environment environment = current_environment();
  if (!find_program("sacct", environment))
    throw InputError("sacct is not on the PATH; --from reads its saved output");
  environment["SLURM_TIME_FORMAT"] = "%s";
  const Outcome outcome = run({sacct_command(start_of(exposures)), environment}, 3600);
  if (outcome.status != 0) throw RunError("sacct failed: {}", last_words(outcome.errors));
  return parse_accounting(outcome.output, "sacct's output");
}

Exit run_impact(const ImpactFlags& flags) {
  const Prefix prefix(
      flags.prefix.empty() ? usual_prefix(current_environment()) : fs::path(flags.prefix), {});
  const auto exposures =
      exposures_in(prefix.history(), [&](const std::string& id) { return prefix.audience_of(id); });
  if (exposures.empty())
    throw InputError("no job has been given a bundle from {}", prefix.path().string());
  const std::vector<AccountedJob> jobs =
      flags.from.empty() ? jobs_from_slurm(exposures)
                         : parse_accounting(read_text(flags.from, largest_accounting), flags.from);
  if (!jobs.empty() && !jobs[0].start && !exposures[0].is_drawn())
    throw InputError("{} has no column Start, which a comparison of before and after needs",
                     flags.from);
  const std::time_t start = start_of(exposures);
  if (!jobs.empty() && std::all_of(jobs.begin(), jobs.end(), [&](const AccountedJob& job) {
        return job.start && *job.start < start;
      }))
    log_warning(fmt::format("all {} jobs started before {}, so none of them is compared",
                            jobs.size(), utc_text(start)));
  const std::vector<ImpactRow> rows = impact_of(exposures, jobs);
  print_result(flags.json, impact_document(rows), impact_text(rows));
  return overall_impact(rows) == Impact::harm ? Exit::finding : Exit::done;
}

}  // namespace

Action define_impact(CLI::App& command) {
  auto flags = std::make_shared<ImpactFlags>();
  command
      .add_option("--prefix", flags->prefix,
                  "Where the generations live (default: beside the Open MPI on the PATH)")
      ->type_name("DIR");
  command.add_option("--from", flags->from, "Read this saved output of sacct, and do not run it")
      ->type_name("FILE");
  add_json_flag(command, flags->json);
  return [flags] { return run_impact(*flags); };
}

}  // namespace hatmpi
