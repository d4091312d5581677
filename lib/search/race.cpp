#include "search/race.hpp"

#include <set>

#include "measure/live.hpp"
#include "numerics/statistics.hpp"
#include "policy/policy.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

// The default is timed wherever any of them is.
Entrant default_against(const std::vector<Entrant>& entrants) {
  std::set<TrafficPoint> points;
  for (const auto& entrant : entrants) points.insert(entrant.points.begin(), entrant.points.end());
  return {default_label, {}, {points.begin(), points.end()}};
}

class Race {
 public:
  Race(const Site& site, const Plan& plan, Journal& journal, int& launches)
      : site_(site), plan_(plan), journal_(journal), launches_(launches) {}

  void run(std::vector<Entrant> field) {
    for (int round = 0; round < plan_.threshold_rounds; ++round) {
      drop_decided(field);
      if (field.empty()) return;
      const int rounds_needed = std::max(policy::rounds_to_win - round, 1);
      log_info(fmt::format("trying {} setting(s) against the default in real jobs", field.size()));
      // In turns from either end, so that a steady drift favours none.
      if (round % 2 == 0) time(default_against(field));
      while (field.size() > 1 &&
             seconds_each_ * rounds_needed * static_cast<double>(field.size() + 1) >
                 site_.seconds_left() + (round % 2 == 0 ? seconds_each_ : 0))
        field.pop_back();
      for (size_t i = 0; i < field.size(); ++i)
        time(field[round % 2 == 0 ? i : field.size() - 1 - i]);
      if (round % 2 != 0) time(default_against(field));
    }
  }

 private:
  // Those that trail a sure winner go too. The rest are put in order, the best first.
  void drop_decided(std::vector<Entrant>& field) {
    std::map<std::string, RaceResult> results;
    for (const auto& entrant : field) {
      const RaceResult& result = results[entrant.label] =
          race_result(journal_.dataset().traffic, entrant);
      if (result.settled && result.showing == Showing::wins)
        to_beat_ = std::max(to_beat_, result.speedup);
    }
    std::erase_if(field, [&](const Entrant& entrant) {
      const RaceResult& result = results.at(entrant.label);
      return result.settled || result.rounds >= plan_.threshold_rounds || result.speedup < to_beat_;
    });
    std::stable_sort(field.begin(), field.end(), [&](const Entrant& a, const Entrant& b) {
      return results.at(a.label).speedup > results.at(b.label).speedup;
    });
  }

  void time(const Entrant& entrant) {
    // Stopping here saves a launch that the deadline would cut short.
    if (seconds_each_ > site_.seconds_left()) throw OutOfTime();
    const double start = site_.now();
    std::map<Shape, std::vector<TrafficPoint>> by_job;
    for (const auto& point : entrant.points) by_job[point.job].push_back(point);
    for (const auto& job : by_job) time_or_record_failure(entrant, job.second);
    seconds_each_ = site_.now() - start;
  }

  void time_or_record_failure(const Entrant& entrant, const std::vector<TrafficPoint>& points) {
    for (int attempt = 1;; ++attempt) {
      std::vector<TrafficTiming> rows;
      try {
        time_in_one_job(entrant, points, rows);
        return journal_.record(rows);
      } catch (const JobFailure& failure) {
        log_warning(fmt::format("under the settings '{}', {}", entrant.label, failure.what()));
        if (attempt < policy::launch_attempts) continue;
        if (entrant.variables.empty())
          throw RunError("jobs keep failing with nothing set: {}", failure.what());
        return journal_.record(std::vector<TrafficTiming>{
            {points.at(rows.size()), entrant.label, journal_.next_launch()}});
      }
    }
  }

  void time_in_one_job(const Entrant& entrant, const std::vector<TrafficPoint>& points,
                       std::vector<TrafficTiming>& rows) {
    const Shape job = points[0].job;
    Environment settings = without_installed_bundle(site_.machine);
    settings.insert(entrant.variables.begin(), entrant.variables.end());
    ++launches_;
    const auto session = site_.launch(site_.job(job.nodes, job.ranks_per_node()), settings);
    const int launch = journal_.next_launch();
    for (const auto& point : points) {
      const auto answers =
          session->ask(measure_request(name_of(point.traffic), job.ranks, job.ranks_per_node(),
                                       point.bytes, {untouched_variant}, plan_.pace, true));
      if (answers.at(0).at("right") != "1")
        throw JobFailure(describe(point.traffic) + " gave a wrong result", false);
      rows.push_back({point, entrant.label, launch,
                      round_to_digits(median(times_in(answers.at(0))), 5),
                      round_to_digits(median(times_in(answers.at(1))), 5)});
    }
  }

  const Site& site_;
  const Plan& plan_;
  Journal& journal_;
  int& launches_;
  // What the latest entrant's jobs took.
  double seconds_each_ = 0;
  double to_beat_ = 0;
};

}  // namespace

void race(const Site& site, std::vector<Entrant> entrants, const Plan& plan, Journal& journal,
          int& launches) {
  for (auto& entrant : entrants) {
    std::erase_if(entrant.points, [&](const TrafficPoint& point) {
      return 4 * bytes_sent(point) * point.job.ranks_per_node() >
             memory_for_buffers(plan, site.machine);
    });
  }
  try {
    Race(site, plan, journal, launches).run(entrants);
  } catch (const OutOfTime&) {
    const auto is_untried = [&](const Entrant& entrant) {
      return race_result(journal.dataset().traffic, entrant).showing == Showing::untried;
    };
    if (std::all_of(entrants.begin(), entrants.end(), is_untried)) throw;
  }
}

}  // namespace hatmpi
