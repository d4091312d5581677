#include "search/race.hpp"

#include <set>

#include "measure/experiment.hpp"
#include "measure/live.hpp"
#include "numerics/statistics.hpp"
#include "policy/policy.hpp"
#include "support/log.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace hatmpi {
namespace {

using Group = std::vector<RaceArm>;

// The baseline is timed wherever any of them is.
RaceArm baseline_of(const std::vector<RaceArm>& arms) {
  std::set<TrafficPoint> points;
  for (const auto& arm : arms) points.insert(arm.points.begin(), arm.points.end());
  return {arms[0].baseline, {}, {points.begin(), points.end()}};
}

// Open MPI and UCX go on with something else when they cannot do what a setting says.
void require_pml(const Session& session, const Environment& variables) {
  const Text wanted = variable(variables, "OMPI_MCA_pml");
  if (wanted && session.pml() != *wanted)
    throw JobFailure("Open MPI used the " + session.pml() + " pml instead", false);
}

class RacedTraffic : public Workload {
 public:
  RacedTraffic(const RaceOptions& options, std::vector<RaceArm> field, int& launches)
      : options_(options),
        site_(options.site),
        journal_(options.journal),
        field_(std::move(field)),
        launches_(launches) {}

  std::vector<Arm> open_arms(int round) override {
    drop_decided(field_);
    // Those that had to wait for lack of time can need further rounds.
    if (field_.empty() || round == 2 * options_.plan.threshold_rounds) return {};
    log_step(fmt::format("round {}: trying {} against the default in real jobs", round + 1,
                         quantity(field_.size(), "setting")));
    std::vector<Arm> arms{arm_for({baseline_of(field_)})};
    for (const auto& group : in_shared_jobs(field_)) arms.push_back(arm_for(group));
    return arms;
  }

  void run(const Arm& arm) override {
    const Group group = groups_.at(arm.label);
    std::set<Shape> jobs;
    for (const auto& member : group) {
      for (const auto& point : member.points) jobs.insert(point.job);
    }
    try {
      for (const Shape& job : jobs) journal_.record(time_in_one_job(arm, group, job));
    } catch (const JobFailure&) {
      if (group.size() == 1) throw;
      // Any of them may be to blame.
      for (const auto& member : group) run_arm(*this, arm_for({member}));
    }
  }

  void give_up(const Arm& arm, const JobFailure& failure) override {
    if (arm.is_baseline) throw RunError("jobs keep failing with nothing set: {}", failure.what());
    log_warning(fmt::format("under the settings '{}', {}", arm.label, failure.what()));
    journal_.record(std::vector<TrafficTiming>{
        {groups_.at(arm.label)[0].points[0], arm.label, journal_.next_launch()}});
  }

 private:
  Arm arm_for(const Group& group) {
    Arm arm{{}, group[0].variables.empty(), options_.variables};
    for (const auto& member : group) {
      arm.label += (arm.label.empty() ? "" : " and ") + member.label;
      add_variables(arm.variables, member.variables);
    }
    groups_[arm.label] = group;
    return arm;
  }

  // Those that trail a sure winner on their own traffic go too. The rest are put in order, the best
  // first.
  void drop_decided(std::vector<RaceArm>& field) {
    std::map<std::string, RaceResult> results;
    for (const auto& arm : field) {
      const RaceResult& result = results[arm.label] = race_result(journal_.dataset().traffic, arm);
      if (result.settled && result.outcome == RaceOutcome::wins)
        to_beat_.emplace_back(arm, result.speedup);
    }
    std::erase_if(field, [&](const RaceArm& arm) {
      const RaceResult& result = results.at(arm.label);
      const auto outruns_it = [&](const auto& winner) {
        return result.speedup < winner.second && !are_independent(winner.first, arm);
      };
      return result.settled || result.rounds >= options_.plan.threshold_rounds ||
             std::any_of(to_beat_.begin(), to_beat_.end(), outruns_it);
    });
    std::stable_sort(field.begin(), field.end(), [&](const RaceArm& a, const RaceArm& b) {
      return results.at(a.label).speedup > results.at(b.label).speedup;
    });
  }

  std::vector<TrafficTiming> time_in_one_job(const Arm& together, const Group& group,
                                             const Shape& job) {
    ++launches_;
    const auto session =
        hatmpi::launch(site_, site_.job(job.nodes, job.ranks_per_node()), together);
    require_pml(*session, together.variables);
    if (group[0].setting && replaces_transport(group[0].setting->stage) &&
        !options_.allow_tcp_fallback) {
      if (const Text evidence = tcp_fallback(*session, site_.machine))
        throw JobFailure("MPI fell back to TCP: " + *evidence, false);
    }
    const int launch = journal_.next_launch();
    std::vector<TrafficTiming> rows;
    for (const auto& arm : group) {
      for (const auto& point : arm.points) {
        if (point.job == job) rows.push_back(time_point(*session, arm, point, launch));
      }
    }
    return rows;
  }

  TrafficTiming time_point(Session& session, const RaceArm& arm, const TrafficPoint& point,
                           int launch) const {
    const auto answers = session.ask(
        measure_request(name_of(point.traffic), point.ranks(), point.job.ranks_per_node(),
                        point.bytes, {untouched_variant}, options_.plan.pace, true));
    if (answers.at(0).at("right") != "1")
      throw JobFailure(describe(point.traffic) + " gave a wrong result", false);
    // A UCC that does not know an algorithm's name steps aside altogether.
    if (arm.setting && arm.setting->sets_any("UCC_") && !has_text(answers.at(0).at("ran"), "ucc"))
      throw JobFailure("UCC did not serve the call", false);
    return {point, arm.label, launch, round_to_digits(median(times_in(answers.at(0))), 5),
            round_to_digits(median(times_in(answers.at(1))), 5)};
  }

  const RaceOptions& options_;
  const Site& site_;
  Journal& journal_;
  std::vector<RaceArm> field_;
  int& launches_;
  // By the label of their job.
  std::map<std::string, Group> groups_;
  std::vector<std::pair<RaceArm, double>> to_beat_;
};

}  // namespace

std::vector<std::vector<RaceArm>> in_shared_jobs(const std::vector<RaceArm>& arms) {
  std::vector<Group> groups;
  for (const auto& arm : arms) {
    auto place = std::find_if(groups.begin(), groups.end(), [&](const Group& group) {
      return std::all_of(group.begin(), group.end(),
                         [&](const RaceArm& other) { return are_independent(other, arm); });
    });
    if (place == groups.end()) place = groups.emplace(place);
    place->push_back(arm);
  }
  return groups;
}

void fit_to_memory(std::vector<RaceArm>& arms, const Plan& plan, const Machine& machine) {
  const auto jobs_of_arm = [](const RaceArm& arm) {
    std::set<Shape> jobs;
    for (const auto& point : arm.points) jobs.insert(point.job);
    return jobs;
  };
  for (auto& arm : arms) {
    const std::set<Shape> jobs = jobs_of_arm(arm);
    std::erase_if(arm.points,
                  [&](const TrafficPoint& point) { return !fits_memory(point, plan, machine); });
    if (jobs_of_arm(arm) != jobs) arm.points.clear();
  }
  std::erase_if(arms, [](const RaceArm& arm) { return arm.points.empty(); });
}

bool run_race(const RaceOptions& options, const std::vector<RaceArm>& arms, int& launches) {
  RacedTraffic traffic(options, arms, launches);
  if (run_experiment(traffic, options.site)) return true;
  const auto is_untried = [&](const RaceArm& arm) {
    return race_result(options.journal.dataset().traffic, arm).outcome == RaceOutcome::untried;
  };
  if (std::all_of(arms.begin(), arms.end(), is_untried)) throw OutOfTime();
  return false;
}

}  // namespace hatmpi
