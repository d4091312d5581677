#include "tune_workloads.hpp"

#include "workflow/replay.hpp"

namespace hatmpi {
namespace {

int pairs_for_program(const TuneFlags& flags) {
  return flags.pairs.value_or(std::max(flags.runs / policy::parts_of_the_runs, 2));
}

TuneResult tune_on_runs(const TuneFlags& flags, const Site& site, const Model& model,
                        CampaignRequest request, TuneOptions options, ProgramRunner& runner) {
  const Profile& profile = request.tuning.profiles.begin()->second;
  const auto& answers = profile.assumptions;
  if (flags.site.parsed->count("--level") == 0 &&
      std::none_of(answers.begin(), answers.end(),
                   [](const auto& entry) { return entry.second == Met::no; }))
    request.tuning.options.rules.level = Level::fast;
  options.campaign = campaign_on(site, request, flags.site.options);
  options.program.emplace(ProgramTuning{runner, profile, flags.runs, pairs_for_program(flags),
                                        !flags.pairs, has_one_trace(flags)});
  return tune(site, model, options);
}

fs::path folder_beside_bundle(const TuneFlags& flags) {
  fs::path folder = absolute_path(flags.bundle.out).parent_path();
  fs::create_directories(folder);
  return folder;
}

TuneResult tune_on_program(const TuneFlags& flags, const Site& site, const Model& model,
                           CampaignRequest request, const TuneOptions& options) {
  const Layout layout = resolve_layout(request.tuning.layout,
                                       natural_layout(site.launcher.allocation, site.cores.count));
  ProgramRunner runner(site, layout, flags.program.program().value());
  const Profile profile = profile_program(site, runner, folder_beside_bundle(flags));
  request.tuning.profiles["the program"] = profile;
  request.tuning.layout = {profile.world.nodes, {profile.world.ranks_per_node()}};
  return tune_on_runs(flags, site, model, request, options, runner);
}

TuneResult tune_on_trace(const TuneFlags& flags, const Site& site, const Model& model,
                         CampaignRequest request, const TuneOptions& options) {
  const StoredTrace& replay = request.tuning.replays.begin()->second;
  if (replay.profile.assumptions.at(Assumption::no_buffering) == Met::unknown) {
    log_warning(
        "the trace does not show that the program works without buffered sends, so neither ob1 nor "
        "a lower threshold is tried; record it with UCX_RNDV_THRESH=8192 on every rank to settle "
        "that");
  }
  ProgramRunner runner = replay.runner_on(site);
  request.tuning.profiles.begin()->second =
      profile_as_placed(site, replay, runner, folder_beside_bundle(flags));
  return tune_on_runs(flags, site, model, request, options, runner);
}

}  // namespace

bool has_one_trace(const TuneFlags& flags) {
  const TuningRequest& request = flags.campaign.request.tuning;
  return request.replays.size() == 1 && request.profiles.size() == 1;
}

void check_program_flags(const TuneFlags& flags) {
  const CLI::App& command = *flags.site.parsed;
  const bool has_words = flags.program.program().has_value();
  if (!has_words && !has_one_trace(flags)) {
    if (command.count("--runs") > 0)
      throw InputError("--runs needs a program after --, or one trace as the --workload");
    return;
  }
  Strings refused{"--measure-nodes", "--keep-if-as-good", "--baseline",
                  "--dry-run",       "--openmpi",         "--ucx"};
  if (has_words) refused.emplace_back("--workload");
  for (const auto& flag : refused) {
    if (command.count(flag) > 0)
      throw InputError("{} cannot go with {}", flag,
                       has_words ? "a program after --" : "a single trace");
  }
  // Two for the profile, and two each for the default and one candidate.
  if (const int least = 2 * pairs_for_program(flags) + 6; flags.runs < least)
    throw InputError("--pairs {} needs --runs {} or more", pairs_for_program(flags), least);
}

CampaignRequest request_with_replays_placed(const TuneFlags& flags) {
  CampaignRequest request = flags.campaign.request_on(flags.site);
  WantedLayout& wanted = request.tuning.layout;
  for (auto& [name, replay] : request.tuning.replays) {
    if (has_one_trace(flags)) {
      replay = placed(replay, wanted, flags.site.allocation());
      wanted = {replay.layout.nodes, replay.layout.ranks_per_node};
    } else if (!flags.campaign.dry_run) {
      replay = placed(replay, {replay.layout.nodes}, flags.site.allocation());
    }
  }
  return request;
}

TuneResult tune_as_asked(const TuneFlags& flags, const Site& site, const Model& model,
                         const CampaignRequest& request, TuneOptions options) {
  if (!flags.program.words.empty()) return tune_on_program(flags, site, model, request, options);
  const StoredTraces& replays = request.tuning.replays;
  if (!replays.empty())
    require_worker_for(site, replays.begin()->second.layout, flags.site.options.force);
  if (has_one_trace(flags)) return tune_on_trace(flags, site, model, request, options);
  options.campaign = campaign_on(site, request, flags.site.options);
  options.replays = replays;
  return tune(site, model, options);
}

}  // namespace hatmpi
