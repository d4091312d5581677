#include "impact/impact.hpp"

namespace hatmpi {
namespace {

// Enough for weekly work to recur.
constexpr std::time_t time_before_a_change = std::time_t{28} * 24 * 3600;
constexpr int not_compared = -1;

bool is_a_trial(const Exposure::Period& period) {
  return period.share > 0 && period.share < all_jobs;
}

Strings latest_generations(const std::vector<Event>& history, const Rollout& now) {
  std::set<std::string> ids;
  for (const auto& name : now.names()) {
    for (const auto& trial : now.trials(name)) ids.insert(trial.generation);
  }
  if (!ids.empty()) return {ids.begin(), ids.end()};
  std::set<std::string> seen;
  std::time_t latest = 0;
  // Ending a trial or rolling back brings nothing new, and the question is still what the new one
  // did.
  for (const Event& event : history) {
    if ((event.kind != Event::Kind::activated && event.kind != Event::Kind::shared) ||
        !seen.insert(event.generation).second)
      continue;
    if (event.time != latest) ids.clear();
    latest = event.time;
    ids.insert(event.generation);
  }
  return {ids.begin(), ids.end()};
}

// Accounting does not say which MPI a job loaded, so where those have different shares, the jobs
// within the smallest are those that surely got one.
int share_of(const Exposure& exposure, const Rollout& state) {
  if (state.off_since()) return not_compared;
  std::set<int> shares;
  for (const auto& id : exposure.generations) {
    if (contains(state.active(exposure.name), id)) shares.insert(all_jobs);
    for (const auto& trial : state.trials(exposure.name)) {
      if (trial.generation == id) shares.insert(trial.share);
    }
  }
  return shares.empty() ? 0 : *shares.begin();
}

void add_periods(const std::vector<Event>& history, const AudienceOf& audience_of,
                 Exposure& exposure) {
  Rollout state(audience_of);
  for (const Event& event : history) {
    state.apply(event);
    const int share = share_of(exposure, state);
    if (exposure.periods.empty() ? share > 0 : share != exposure.periods.back().share)
      exposure.periods.push_back({event.time, share});
  }
  if (exposure.periods.empty()) return;
  if (!exposure.is_drawn()) {
    exposure.periods.insert(exposure.periods.begin(),
                            {exposure.periods[0].from - time_before_a_change, 0});
    return;
  }
  for (auto& period : exposure.periods)
    period.share = is_a_trial(period) ? period.share : not_compared;
}

}  // namespace

bool Exposure::is_drawn() const { return std::any_of(periods.begin(), periods.end(), is_a_trial); }

std::vector<Exposure> exposures_in(const std::vector<Event>& history,
                                   const AudienceOf& audience_of) {
  std::map<std::string, Exposure> by_name;
  for (const auto& id : latest_generations(history, Rollout(audience_of, history)))
    by_name.try_emplace(name_in(id), Exposure{name_in(id), audience_of(id).partition})
        .first->second.generations.push_back(id);
  std::vector<Exposure> exposures;
  for (auto& entry : by_name) {
    add_periods(history, audience_of, entry.second);
    if (!entry.second.periods.empty()) exposures.push_back(entry.second);
  }
  return exposures;
}

std::vector<LikeJobs> like_jobs(const Exposure& exposure, const std::vector<AccountedJob>& jobs) {
  const auto& periods = exposure.periods;
  const bool is_drawn = exposure.is_drawn();
  const auto latest = std::find_if(periods.rbegin(), periods.rend(),
                                   [](const auto& period) { return period.share > 0; });
  std::map<std::tuple<std::string_view, std::string_view, int>, LikeJobs> groups;
  for (const AccountedJob& job : jobs) {
    if (!exposure.partition.empty() && !job.partition.empty() &&
        job.partition != exposure.partition)
      continue;
    const auto period =
        !job.start ? latest : std::find_if(periods.rbegin(), periods.rend(), [&](const auto& one) {
          return one.from <= *job.start;
        });
    if (period == periods.rend() || period->share == not_compared) continue;
    // Jobs under a larger share are later ones, so they are compared among themselves.
    groups[{job.partition, job.kind, is_drawn ? period->share : 0}]
        .at(is_in_share(job.id, period->share) ? 1 : 0)
        .push_back(&job);
  }
  std::vector<LikeJobs> found;
  for (auto& entry : groups) found.push_back(std::move(entry.second));
  return found;
}

std::vector<ImpactRow> impact_of(const std::vector<Exposure>& exposures,
                                 const std::vector<AccountedJob>& jobs) {
  const bool are_apart = exposures.size() > 1 &&
                         std::none_of(exposures.begin(), exposures.end(),
                                      [](const Exposure& one) { return one.partition.empty(); });
  const int comparisons = static_cast<int>(exposures.size()) + (are_apart ? 1 : 0);
  std::vector<ImpactRow> rows;
  std::vector<LikeJobs> all;
  for (const Exposure& exposure : exposures) {
    const std::vector<LikeJobs> groups = like_jobs(exposure, jobs);
    rows.push_back({exposure, compare_jobs(groups, comparisons)});
    append(all, groups);
  }
  if (are_apart) rows.push_back({{}, compare_jobs(all, comparisons)});
  return rows;
}

}  // namespace hatmpi
