#include "workflow/replay.hpp"

#include "workflow/program_stage.hpp"

namespace hatmpi {
namespace {

constexpr const char* replaced_variable = "OMPI_HATMPI_REPLACED_FINDING";

class RepeatedReplay : public Workload {
 public:
  RepeatedReplay(ProgramRunner runner, const std::set<int>& findings, int runs)
      : runner_(std::move(runner)), runs_(runs) {
    for (const int finding : findings)
      arms_.push_back({fmt::format("finding {}", finding),
                       false,
                       {{replaced_variable, std::to_string(finding)}}});
  }

  std::vector<Arm> open_arms(int round) override {
    return round < runs_ ? arms_ : std::vector<Arm>{};
  }
  void run(const Arm& arm) override {
    const double seconds = runner_.cost_under(arm);
    (arm.is_baseline ? result_.runs
                     : result_.replaced[std::stoi(arm.variables.at(replaced_variable))])
        .push_back(seconds);
  }
  const ReplayResult& result() const { return result_; }

 private:
  ProgramRunner runner_;
  int runs_;
  std::vector<Arm> arms_{{default_label, true}};
  ReplayResult result_;
};

Layout layout_for(const StoredTrace& replay, const WantedLayout& wanted, int slots) {
  const int ranks = replay.profile.world.ranks;
  if (!wanted.ranks_per_node.empty())
    return {wanted.nodes.value_or(divide_up(ranks, wanted.ranks_per_node[0])),
            wanted.ranks_per_node};
  if (wanted.nodes && wanted.nodes != replay.layout.nodes)
    return {*wanted.nodes, {divide_up(ranks, *wanted.nodes)}};
  if (!wanted.nodes && slots < replay.layout.densest()) return {divide_up(ranks, slots), {slots}};
  return replay.layout;
}

}  // namespace

StoredTrace placed(StoredTrace replay, const WantedLayout& wanted,
                   const std::optional<Allocation>& allocation) {
  const auto slots = allocation ? allocation->room_per_node() : std::nullopt;
  replay.move_to(layout_for(replay, wanted, slots.value_or(max_ranks)));
  if (allocation) replay.require_room(*allocation);
  return replay;
}

void require_worker_for(const Site& site, const Layout& layout, bool allow_tcp_fallback) {
  with_retries([&] {
    const auto session =
        launch(site, site.job(layout.nodes, layout.densest()), {default_label, true});
    if (!allow_tcp_fallback) require_fabric_in_use(*session, site.machine);
  });
}

Profile profile_as_placed(const Site& site, const StoredTrace& replay, ProgramRunner& runner,
                          const fs::path& scratch) {
  if (replay.layout.nodes == replay.profile.world.nodes) return replay.profile;
  Profile profile = profile_program(site, runner, scratch);
  // A replay meets every assumption, whatever the program does.
  profile.assumptions = replay.profile.assumptions;
  profile.non_commutative = replay.profile.non_commutative;
  profile.command = replay.profile.command;
  return profile;
}

ReplayResult time_replay(const Site& site, const StoredTrace& replay, const std::set<int>& findings,
                         int runs) {
  RepeatedReplay repeated(replay.runner_on(site), findings, runs);
  run_experiment(repeated, site);
  if (repeated.result().runs.empty()) throw OutOfTime();
  return repeated.result();
}

}  // namespace hatmpi
